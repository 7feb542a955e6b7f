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
			point = document_keep(doc, ", cells %zu to %zu", at + 1, at + count);
		add_chart(doc, run, first, count, "step_p99_ns",
		          document_keep(doc, "A whole step%s", point));
		add_chart(doc, run, first, count, "access_p99_ns",
		          document_keep(doc, "One row access, faults included%s", point));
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
		doc,
		&(struct section){ "tails", "Latency tails",
	                           "The curves pool all trials, and the table has the median of "
	                           "their percentiles. A percentile needs ten samples beyond it.",
	                           DETAIL_FULL });
	add_charts(doc, run);
	document_table(doc,
	               figures_table(&run->policies, "step_p50_ns step_p99_ns step_p999_ns "
	                                             "access_p50_ns access_p99_ns access_p999_ns"));
	if (!has_a_projection(&run->policies, 0))
		return;
	document_text(doc, TEXT_HEADING, "Synchronous SGD");
	document_text(doc, TEXT_PARAGRAPH,
	              "A projection: the mean step time of a job that waits for its slowest "
	              "worker, and its ratio to one worker's. It assumes that workers' steps are "
	              "independent draws from those measured here, and that communication and any "
	              "throttle's rests are free. N workers need 10 N measured steps.");
	document_table(doc, stragglers_of(&run->policies));
}
