/* A sweep as lines along its first key and, if it has two, as heat maps. */
#include "reports/analysis/sweep.h"
#include "reports/pages/run/sections.h"

#define X_LABELS_MAX 7

static const struct panel {
	const char *metric;
	struct label (*format)(double value);
} panels[] = {
	{ "waf_system", units_number },
	{ "ssd_write_bytes_per_lookup", units_bytes },
	{ "ssd_refill_bytes_per_lookup", units_bytes },
	{ "lookups_per_s", units_count },
	{ "step_p99_ns", units_duration },
	{ "tlb_flush_share", units_percent },
};

/* A cell that does not count is a gap. */
static double value_of(const json_t *cell, const struct panel *panel)
{
	return summary_cell_valid(cell) ? summary_median(cell, panel->metric) : NAN;
}

static bool is_at(const json_t *cell, const char *key, const json_t *value)
{
	return text_equal(sweep_value_label(sweep_value(cell, key)).text, doc_text(value, ""));
}

/* The caller frees it. */
static char *title_of(const json_t *summary, const struct panel *panel)
{
	const struct metric *metric = metric_find(panel->metric);
	bool is_bound = false;
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell)
		is_bound |= doc_flag(summary_metric(cell, panel->metric), "lower_bound");
	return xasprintf("%s%s%s", metric->title, is_bound ? ", at least" : "",
	                 metric->timed ? html_time_mark(summary) : "");
}

static void write_lines(FILE *out, const json_t *summary, const struct panel *panel, json_t *groups,
                        const char *key, const json_t *values)
{
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	auto_free char *title = title_of(summary, panel);
	size_t points = MIN(json_array_size(values), CHART_POINTS_MAX), c;
	json_t *cells, *cell;
	const char *name;

	*chart = (struct chart){ title,
		                 sweep_key_label(key),
		                 "median",
		                 .format = panel->format,
		                 .binary = panel->format == units_bytes,
		                 .points = points,
		                 .label_every = divide_up(points, X_LABELS_MAX) };
	for (size_t i = 0; i < points; i++) {
		chart->x[i] = (double)i;
		chart->x_labels[i] = sweep_value_label(json_array_get(values, i));
	}
	json_object_foreach(groups, name, cells) {
		double *y;

		if (chart->series_count == CHART_SERIES_MAX)
			break;
		y = chart_add_series(chart, name, chart->series_count);
		json_array_foreach(cells, c, cell)
			for (size_t i = 0; i < points; i++)
				y[i] = is_at(cell, key, json_array_get(values, i))
				               ? value_of(cell, panel)
				               : y[i];
	}
	if (chart_peak(chart) > 0)
		chart_write(out, chart);
}

struct plane {
	const char *across, *down;
	const json_t *columns, *rows;
};

static void write_heat_row(FILE *out, const struct panel *panel, const struct plane *plane,
                           const json_t *cells, const json_t *row, double peak)
{
	markup_wrap(out, "<tr><th scope=\"row\">", "</th>", "%s", doc_text(row, ""));
	for (size_t x = 0; x < MIN(json_array_size(plane->columns), CHARTED_MAX); x++) {
		const json_t *cell;
		double value = NAN;
		size_t c;

		json_array_foreach(cells, c, cell)
			if (is_at(cell, plane->down, row) &&
			    is_at(cell, plane->across, json_array_get(plane->columns, x)))
				value = value_of(cell, panel);
		fprintf(out, "<td style=\"--heat:%.2f\">", fmax(value / peak, 0));
		markup_wrap(out, "", "</td>", "%s", panel->format(value).text);
	}
	fputs("</tr>\n", out);
}

/* One for each policy, on a shared scale from zero. */
static void write_heat_maps(FILE *out, const json_t *summary, const struct panel *panel,
                            json_t *groups, const struct plane *plane)
{
	auto_free char *title = title_of(summary, panel);
	json_t *cells, *cell;
	const char *name;
	double peak = 0;
	size_t i, drawn = 0;

	json_object_foreach(groups, name, cells)
		json_array_foreach(cells, i, cell)
			peak = fmax(peak, value_of(cell, panel));
	json_object_foreach(groups, name, cells) {
		if (peak == 0 || drawn++ == CHART_SERIES_MAX)
			break;
		markup_wrap(out, "<figure><figcaption>", "</figcaption>", "%s: %s", title, name);
		markup_wrap(out, "<div class=\"scroll\"><table class=\"heat\"><thead><tr><th>",
		            "</th>", "%s ↓ %s →", sweep_key_label(plane->down),
		            sweep_key_label(plane->across));
		for (i = 0; i < MIN(json_array_size(plane->columns), CHARTED_MAX); i++)
			markup_wrap(out, "<th scope=\"col\">", "</th>", "%s",
			            doc_text(json_array_get(plane->columns, i), ""));
		fputs("</tr></thead><tbody>\n", out);
		for (i = 0; i < MIN(json_array_size(plane->rows), CHARTED_MAX); i++)
			write_heat_row(out, panel, plane, cells, json_array_get(plane->rows, i),
			               peak);
		fputs("</tbody></table></div></figure>\n", out);
	}
}

static void write_workload(FILE *out, const json_t *summary, const char *workload, json_t *axes)
{
	const json_t *cells = doc_get(summary, "cells");
	void *first = json_object_iter(axes), *second = json_object_iter_next(axes, first);
	const struct plane plane = { json_object_iter_key(first), json_object_iter_key(second),
		                     json_object_iter_value(first),
		                     json_object_iter_value(second) };
	auto_json json_t *lines = sweep_groups(cells, workload, plane.across, NULL);
	auto_json json_t *maps = sweep_groups(cells, workload, plane.across, plane.down);

	if (json_object_size(lines) > CHART_SERIES_MAX ||
	    json_array_size(plane.columns) > CHARTED_MAX ||
	    json_array_size(plane.rows) > CHARTED_MAX)
		fputs("<p class=\"note\">This sweep is too large to draw whole; the table above "
		      "has all of it.</p>\n",
		      out);
	fputs("<div class=\"charts\">\n", out);
	for (size_t p = 0; p < ARRAY_SIZE(panels); p++)
		write_lines(out, summary, &panels[p], lines, plane.across, plane.columns);
	fputs("</div><div class=\"charts two\">\n", out);
	for (size_t p = 0; plane.down && p < ARRAY_SIZE(panels); p++)
		write_heat_maps(out, summary, &panels[p], maps, &plane);
	fputs("</div>\n", out);
}

void html_write_sweeps(FILE *out, const json_t *summary)
{
	auto_json json_t *workloads = sweep_workloads(doc_get(summary, "cells"));
	size_t drawn = 0;

	for (size_t i = 0; i < MIN(json_array_size(workloads), CHARTED_MAX); i++) {
		const char *workload = doc_text(json_array_get(workloads, i), "");
		auto_json json_t *axes = sweep_axes(doc_get(summary, "cells"), workload);

		if (!json_object_size(axes))
			continue;
		if (!drawn++)
			fputs("<section id=\"sweep\"><h2>The sweep</h2><p>Its values are evenly "
			      "spaced, in the "
			      "profile's order. A figure that is missing or zero throughout is not "
			      "drawn.</p>\n",
			      out);
		if (json_array_size(workloads) > 1)
			markup_wrap(out, "<h3>", "</h3>\n", "%s", workload);
		write_workload(out, summary, workload, axes);
	}
	fputs(drawn ? "</section>\n" : "", out);
}
