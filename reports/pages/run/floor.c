/* The miss-ratio curve: what perfect foresight would read back and write, against memory. */
#include "reports/pages/run/section.h"

/* The first size is the run's own, and is left out. The last point is the tables' own size. */
static void add_chart(struct document *doc, const struct summary_cell *cell, const char *what,
                      const struct numbers *by_page, const struct numbers *by_row)
{
	const struct numbers *sizes = &cell->floor->memory_bytes;
	double lookups = number_at(&cell_metric(cell, "lookups")->values, 0);
	struct chart chart = {
		.title = document_keep(doc, "%s for the lookups of %s", what, name_of(cell)),
		.x_title = document_keep(doc, "memory size (the run had %s)",
		                         units_bytes(sizes->items[0]).text),
		.y_title = "bytes per lookup",
		.format = units_bytes,
		.binary = true,
		.points = MIN(sizes->count, CHART_POINTS_MAX),
		.label_every = 5,
		.size = CHART_LARGE,
	};
	double *pages = chart_add_series(&chart, "moving whole pages", 3);
	double *rows = chart_add_series(&chart, "moving single rows", 2);

	for (size_t i = 0; i < chart.points; i++) {
		bool all_fits = i + 1 == chart.points;

		chart.x[i] = (double)i;
		chart.x_labels[i] = units_bytes(all_fits ? (double)cell->floor->table_bytes
		                                         : sizes->items[i + 1]);
		pages[i] = all_fits ? 0 : number_at(by_page, i + 1) / lookups;
		rows[i] = all_fits ? 0 : number_at(by_row, i + 1) / lookups;
	}
	document_chart(doc, &chart);
}

/* Policies share their stream, so one cell stands for each workload and sweep point. */
void floor_section(struct document *doc, const struct run_view *run)
{
	size_t drawn = 0;

	document_section(
		doc,
		&(struct section){
			"floor", "How more memory would reduce SSD traffic",
			"The least SSD traffic possible at each memory size (a miss-ratio curve). "
			"It is what a policy that knew every future lookup would cause, computed "
			"from the lookups in the first trial's measurement window.",
			DETAIL_FULL });
	for_each_group(first, &run->policies) {
		size_t size = summary_group_size(&run->policies, first);

		for_each(cell, first, size) {
			const struct floor_facts *floor = cell->floor;

			if (!floor || !floor->memory_bytes.count || drawn == CHARTED_MAX)
				continue;
			add_chart(doc, cell, "Least possible SSD refills",
			          &floor->page.refill_bytes, &floor->row.refill_bytes);
			add_chart(doc, cell, "Least possible SSD writes", &floor->page.write_bytes,
			          &floor->row.write_bytes);
			drawn += 2;
			break;
		}
	}
}
