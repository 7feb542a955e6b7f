/* What the page of a qualification or of probes opens with: one chart and one table. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/probes/checks.h"

/* What each kind of probe is run for, in the order in which one is chosen for the chart. */
static const char *const main_metrics[] = {
	"latency_ns",      "bandwidth_bytes_per_s", "loaded_latency_ns", "migrate_up_bytes_per_s",
	"ssd_bytes_per_s", "verified_bytes",        "smart_ratio",
};

static const struct metric *main_metric_of(const struct summary_cell *cell)
{
	for_each(name, main_metrics, ARRAY_SIZE(main_metrics))
		if (!isnan(cell_median(cell, *name)))
			return metric_find(*name);
	return NULL;
}

static void add_bars(struct document *doc, const struct run_view *run, const struct metric *metric)
{
	struct summary shown = { .run = run->summary->run };
	struct table *bars;

	for_each(cell, run->summary->cells, run->summary->cell_count) {
		if (main_metric_of(cell) != metric || shown.cell_count == CHART_SERIES_MAX)
			continue;
		*APPEND(shown.cells, shown.cell_count) = *cell;
		shown.cells[shown.cell_count - 1].facts.name = (char *)probe_title(doc, run, cell);
	}
	doc->detail = DETAIL_FULL;
	bars = document_table(doc, figures_bars(&shown, metric, 0));
	bars->caption =
		xasprintf("%s%s", metric->needs->title, metric->timed ? time_mark(run) : "");
	free(shown.cells);
}

static struct table figures_of_probes(struct document *doc, const struct run_view *run)
{
	struct table table = table_with("Probe,Metric,Median");

	table.text_columns = 2;
	for_each(cell, run->summary->cells, run->summary->cell_count) {
		const struct metric *metric = main_metric_of(cell);

		table_add(&table, "%s", probe_title(doc, run, cell));
		table_add(&table, "%s%s", metric ? metric->name : "-",
		          metric && metric->timed && run->is_emulated ? "*" : "");
		table_add(&table, "%s",
		          metric && cell_is_valid(cell)
		                  ? metric_label(metric, cell_median(cell, metric->name)).text
		                  : trial_status_name(cell->status));
	}
	return table;
}

void probe_answer_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;

	if (run->policies.cell_count && !summary->qualification)
		return;
	document_section(doc, &(struct section){ "answer", .detail = DETAIL_ANSWER });
	for_each(name, main_metrics, ARRAY_SIZE(main_metrics)) {
		if (figures_exist(summary, *name)) {
			add_bars(doc, run, metric_find(*name));
			break;
		}
	}
	doc->detail = DETAIL_ANSWER;
	document_table(doc, summary->qualification ? checks_at_their_worst(summary)
	                                           : figures_of_probes(doc, run));
}
