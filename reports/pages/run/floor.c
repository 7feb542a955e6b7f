/* The miss-ratio curve: what perfect foresight would read back and write, against memory. */
#include "reports/pages/run/sections.h"

static void draw(FILE *out, const json_t *cell, const char *kind, const char *what,
                 struct chart *chart)
{
	static const char *const grains[] = { "page", "row" };
	const json_t *floor = doc_get(cell, "floor"), *sizes = doc_get(floor, "memory_bytes");
	double lookups = doc_number(
		json_array_get(doc_get(summary_metric(cell, "lookups"), "values"), 0), "");
	auto_free char *title = xasprintf("%s, in the window of %s", what, doc_text(cell, "name"));
	auto_free char *x_title =
		xasprintf("memory; the run had %s",
	                  units_bytes(doc_number(json_array_get(sizes, 0), "")).text);

	/* The first size is the run's own, and the tables' own has no traffic. */
	*chart = (struct chart){ title,
		                 x_title,
		                 "bytes a lookup",
		                 .format = units_bytes,
		                 .binary = true,
		                 .points = MIN(json_array_size(sizes), CHART_POINTS_MAX),
		                 .label_every = 5 };
	for (size_t g = 0; g < ARRAY_SIZE(grains); g++) {
		double *y = chart_add_series(chart, g ? "by row" : "by page", g ? 2 : 3);

		for (size_t i = 0; i < chart->points; i++) {
			bool is_last = i + 1 == chart->points;

			chart->x[i] = (double)i;
			chart->x_labels[i] =
				units_bytes(is_last ? doc_number(floor, "table_bytes")
			                            : doc_number(json_array_get(sizes, i + 1), ""));
			y[i] = is_last ? 0
			               : doc_number(
						 json_array_get(
							 doc_get(doc_get(floor, grains[g]), kind),
							 i + 1),
						 "") /
			                         lookups;
		}
	}
	chart_write(out, chart);
}

/* Policies share their stream, so one cell stands for each workload and sweep point. */
void html_write_floor(FILE *out, const json_t *summary)
{
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	const json_t *cells = doc_get(summary, "cells");
	size_t drawn = 0;

	for (size_t i = 0; i < json_array_size(cells) && drawn < CHARTED_MAX / 2;) {
		const json_t *cell = json_array_get(cells, i);

		if (!json_array_size(doc_get(cell, "floor.memory_bytes"))) {
			i++;
			continue;
		}
		if (!drawn++)
			fputs("<section id=\"floor\"><h2>What more memory would buy</h2>\n<p "
			      "class=\"note\">The miss-ratio curve of a policy "
			      "with perfect foresight. It is computed from the first trial's "
			      "lookups.</p><div class=\"charts two\">\n",
			      out);
		draw(out, cell, "refill_bytes", "Least refills", chart);
		draw(out, cell, "write_bytes", "Least writes", chart);
		i = summary_group_end(cells, i);
	}
	if (drawn)
		fputs("</div></section>\n", out);
}
