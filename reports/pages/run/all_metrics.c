/* Every metric of the first cells, with its method or the reason that it is missing. */
#include "reports/pages/run/section.h"

static bool is_of_absent_feature(const struct summary_cell *cells, size_t count,
                                 const struct metric *metric)
{
	for_each(cell, cells, count)
		if (cell->trials && !cell_metric(cell, metric->name)->lacks_feature)
			return false;
	return true;
}

void all_metrics_section(struct document *doc, const struct run_view *run)
{
	size_t count = MIN(run->summary->cell_count, CHARTED_MAX);
	struct table *table;

	document_section(doc, &(struct section){ .title = "Every metric",
	                                         .detail = DETAIL_FULL,
	                                         .is_folded = true });
	table = document_table(doc, table_with("Metric"));
	table->style = TABLE_WIDE;
	for_each(cell, run->summary->cells, count)
		table_add_column(table, "%s", name_of(cell));
	for_each_metric_of(metric, run->summary)
	{
		struct table_entry *shown;

		if (is_of_absent_feature(run->summary->cells, count, metric))
			continue;
		shown = table_add(table, "%s%s", metric->name, metric->timed ? time_mark(run) : "");

		shown->tip = xstrdup(metric->help);
		for_each(cell, run->summary->cells, count) {
			const struct summary_metric *entry = cell_metric(cell, metric->name);

			shown = table_add(table, "%s", metric_label(metric, entry->median).text);
			shown->tip = xstrdup(entry->reason ?: entry->method ?: "");
		}
	}
}
