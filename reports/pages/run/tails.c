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

/* A chart has the policies of one point or, where each point has only one, several points. */
static void add_charts(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;
	const bool by_point = policies->finding_count < policies->cell_count;

	for (size_t at = 0, pairs = 0; at < policies->cell_count && pairs < CHARTED_MAX; pairs++) {
		const struct summary_cell *first = &policies->cells[at];
		size_t count = MIN(by_point ? summary_group_size(policies, first)
		                            : policies->cell_count - at,
		                   CHART_SERIES_MAX);
		const char *point =
			by_point ? text_after(name_of(first), first->facts.policy ?: "") ?: "" : "";

		if (!by_point && policies->cell_count > CHART_SERIES_MAX)
			point = document_keep(doc, ", configurations %zu to %zu", at + 1,
			                      at + count);
		add_chart(doc, run, first, count, "step_p99_ns",
		          document_keep(doc, "Time of a whole step%s", point));
		add_chart(doc, run, first, count, "access_p99_ns",
		          document_keep(doc, "Time of one row access, including page faults%s",
		                        point));
		at += count;
	}
}

static bool has_a_projection(const struct summary *policies, size_t column)
{
	for_each(cell, policies->cells, policies->cell_count)
		if (cell_is_valid(cell) && column < cell->projection_count &&
		    !cell->projections[column].reason)
			return true;
	return false;
}

static struct table stragglers_of(const struct summary *policies)
{
	struct table table = table_with("Policy");
	size_t columns = 0;

	while (has_a_projection(policies, columns))
		columns++;
	for_each(projection, policies->cells[0].projections, columns)
		table_add_column(&table, "%.0f workers%s", projection->workers,
		                 projection->emulated ? "*" : "");
	for_each(cell, policies->cells, policies->cell_count) {
		if (!cell_is_valid(cell))
			continue;
		table_add(&table, "%s", name_of(cell));
		for_each(projection, cell->projections, columns) {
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
		doc, &(struct section){ "tails", "Tail latency",
	                                "The curves combine the samples of all trials. The table "
	                                "has the median of the trials' percentiles. A percentile "
	                                "is shown only if at least ten samples lie above it.",
	                                DETAIL_FULL });
	add_charts(doc, run);
	document_table(doc,
	               figures_table(&run->policies, "step_p50_ns step_p99_ns step_p999_ns "
	                                             "access_p50_ns access_p99_ns access_p999_ns"));
	if (!has_a_projection(&run->policies, 0))
		return;
	document_text(doc, TEXT_HEADING, "Projected step time in synchronous training");
	document_text(
		doc, TEXT_PARAGRAPH,
		"In synchronous training, every step waits for the slowest worker. The table "
		"projects the mean step time of such a job and, in brackets, its ratio to the step "
		"time of a single worker. It assumes that each worker's step times are independent "
		"samples of those measured here, and that communication and any throttling pauses "
		"take no time. A projection for N workers needs 10 × N measured steps.");
	document_table(doc, stragglers_of(&run->policies));
}
