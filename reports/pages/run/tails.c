/* Latency tails, and what they would do to a synchronous job. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

static void add_chart(struct document *doc, const struct run_view *run,
                      const struct summary_cell *cells, size_t count, const char *metric,
                      const char *title)
{
	struct chart chart;

	chart_start_tails(&chart, title, run->is_emulated);
	chart.size = CHART_LARGE;
	for (size_t c = 0; c < count; c++)
		if (cells[c].trials)
			chart_add_pooled(&chart, cell_metric(&cells[c], metric), name_of(&cells[c]),
			                 c);
	document_chart(doc, &chart);
}

static void add_charts(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;

	for (size_t at = 0, pairs = 0; at < policies->cell_count && pairs < CHARTED_MAX; pairs++) {
		const struct summary_cell *first = &policies->cells[at];
		size_t count = MIN(summary_group_size(policies, first), CHART_SERIES_MAX);

		add_chart(doc, run, first, count, "step_p99_ns", "A whole step");
		add_chart(doc, run, first, count, "access_p99_ns",
		          "One row access, faults included");
		at += count;
	}
}

static struct table stragglers_of(const struct summary *policies)
{
	struct table table = table_with("Policy");

	for_each(projection, policies->cells[0].projections, policies->cells[0].projection_count)
		table_add_column(&table, "%.0f workers%s", projection->workers,
		                 projection->emulated ? "*" : "");
	for_each(cell, policies->cells, policies->cell_count) {
		if (!cell_is_valid(cell))
			continue;
		table_add(&table, "%s", name_of(cell));
		for_each(projection, cell->projections, cell->projection_count) {
			if (!projection->reason)
				table_add(&table, "%s (%.1f×)",
				          units_duration(projection->step_ns).text,
				          projection->slowdown);
			else if (flags_text(&cell->flags, FLAG_BEHIND))
				table_add(&table, "fell behind");
			else
				table_add(&table, "too few steps");
		}
	}
	return table;
}

void tails_section(struct document *doc, const struct run_view *run)
{
	if (!run->policies.cell_count)
		return;
	document_section(
		doc,
		&(struct section){ "tails", "Latency tails",
	                           "The curves pool all trials, and the table has the median of "
	                           "their percentiles. A percentile needs ten samples beyond it.",
	                           DETAIL_FULL });
	add_charts(doc, run);
	document_table(doc,
	               figures_table(&run->policies, "step_p50_ns step_p99_ns step_p999_ns "
	                                             "access_p50_ns access_p99_ns access_p999_ns"));
	document_text(doc, TEXT_HEADING, "Synchronous SGD");
	document_text(doc, TEXT_PARAGRAPH,
	              "A projection: the mean step time of a job that waits for its slowest "
	              "worker, and its ratio to one worker's. It assumes that workers' steps are "
	              "independent draws from those measured here, and that communication and any "
	              "throttle's rests are free. N workers need 10 N measured steps.");
	document_table(doc, stragglers_of(&run->policies));
}
