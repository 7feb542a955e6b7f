/* The probes' curves: bandwidth by threads, latency under load, and tails. */
#include "reports/pages/run/sections.h"

#define CURVES_MAX (2 * CHARTED_MAX) /* of each kind */

static struct label rate_label(double bytes_per_s)
{
	return metric_label(metric_find("bandwidth_bytes_per_s"), bytes_per_s);
}

static bool shares_axis(const json_t *a, const json_t *b)
{
	return json_equal(doc_get(a, "pair"), doc_get(b, "pair")) &&
	       json_equal(doc_get(a, "spec.threads"), doc_get(b, "spec.threads")) &&
	       json_array_size(doc_get(a, "curve")) == json_array_size(doc_get(b, "curve"));
}

/* Each of these draws the first of `left`, and takes out every cell that it drew. */
static void draw_bandwidth(FILE *out, const json_t *summary, json_t *left, struct chart *chart)
{
	const json_t *first = json_array_get(left, 0), *curve = doc_get(first, "curve");
	auto_free char *title = xasprintf("Bandwidth of node %.0f, from node %.0f",
	                                  doc_number(first, "pair.memory_node"),
	                                  doc_number(first, "pair.cpu_node"));
	auto_free char *y_title = xasprintf("bandwidth%s", html_time_mark(summary));

	*chart = (struct chart){
		title,           "threads",
		y_title,         .format = rate_label,
		.binary = true,  .points = MIN(json_array_size(curve), CHART_POINTS_MAX),
		.label_every = 1
	};
	/* The counts grow by ratios, so even steps make a logarithmic axis. */
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = (double)i;
		chart->x_labels[i] = units_count(doc_number(json_array_get(curve, i), "threads"));
	}
	for (size_t c = 0; c < json_array_size(left) && chart->series_count < CHART_SERIES_MAX;) {
		const json_t *cell = json_array_get(left, c);
		const char *name = doc_text(cell, "spec.pattern");
		double *y;

		if (cell != first && !shares_axis(first, cell)) {
			c++;
			continue;
		}
		for (size_t s = 0; s < chart->series_count; s++)
			name = text_equal(chart->series[s].name, name) ? doc_text(cell, "name")
			                                               : name;
		y = chart_add_series(chart, name, chart->series_count);
		for (size_t i = 0; i < chart->points; i++)
			y[i] = doc_number(json_array_get(doc_get(cell, "curve"), i),
			                  "bandwidth_bytes_per_s");
		json_array_remove(left, c);
	}
	chart_write(out, chart);
}

static int by_bandwidth(const void *a, const void *b)
{
	double x = doc_number(*(const json_t *const *)a, "bandwidth_bytes_per_s"),
	       y = doc_number(*(const json_t *const *)b, "bandwidth_bytes_per_s");

	return (x > y) - (x < y);
}

static void draw_loaded(FILE *out, const json_t *summary, json_t *left, struct chart *chart)
{
	const json_t *cell = json_array_get(left, 0), *points[CHART_POINTS_MAX];
	auto_free char *y_title = xasprintf("latency%s", html_time_mark(summary));
	double *y;

	*chart = (struct chart){
		doc_text(cell, "name"), "bandwidth, GiB/s", y_title, .format = units_duration,
		.points = MIN(json_array_size(doc_get(cell, "curve")), CHART_POINTS_MAX)
	};
	for (size_t i = 0; i < chart->points; i++)
		points[i] = json_array_get(doc_get(cell, "curve"), i);
	qsort(points, chart->points, sizeof(json_t *), by_bandwidth);
	y = chart_add_series(chart, doc_text(cell, "spec.pattern"), 0);
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = fmax(doc_number(points[i], "bandwidth_bytes_per_s"), 0) / GIB;
		chart->x_labels[i] = rate_label(chart->x[i] * GIB);
		y[i] = doc_number(points[i], "latency_ns");
	}
	chart_write(out, chart);
	json_array_remove(left, 0);
}

static void draw_tails(FILE *out, const json_t *summary, json_t *left, struct chart *chart)
{
	html_start_tail(chart, summary, "Single loads, when idle");
	for (; json_array_size(left) && chart->series_count < CHART_SERIES_MAX;
	     json_array_remove(left, 0))
		html_add_tail(chart, summary_metric(json_array_get(left, 0), "access_p99_ns"),
		              doc_text(json_array_get(left, 0), "name"), chart->series_count);
	chart_write(out, chart);
}

static void draw_storm(FILE *out, const json_t *summary, json_t *left, struct chart *chart)
{
	const json_t *cell = json_array_get(left, 0);

	html_start_tail(chart, summary, doc_text(cell, "name"));
	html_add_tail(chart, summary_metric(cell, "access_p99_ns"), "quiet", 0);
	html_add_tail(chart, summary_metric(cell, "storm_p99_ns"), "in a migration storm", 3);
	chart_write(out, chart);
	json_array_remove(left, 0);
}

void html_write_curves(FILE *out, const json_t *summary)
{
	static const struct {
		const char *metric;
		void (*draw)(FILE *out, const json_t *summary, json_t *left, struct chart *chart);
	} kinds[] = { { "bandwidth_bytes_per_s", draw_bandwidth },
		      { "loaded_latency_ns", draw_loaded },
		      { "latency_ns", draw_tails },
		      { "migrate_up_bytes_per_s", draw_storm } };
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	bool is_open = false;
	json_t *cell;
	size_t i;

	for (size_t k = 0; k < ARRAY_SIZE(kinds); k++) {
		auto_json json_t *left = json_array();

		json_array_foreach(doc_get(summary, "cells"), i, cell)
			if (!isnan(summary_median(cell, kinds[k].metric)))
				json_array_append(left, cell);
		for (i = 0; i < CURVES_MAX && json_array_size(left); i++) {
			if (!is_open)
				fputs("<section id=\"curves\"><h2>Curves</h2><div class=\"charts "
				      "three\">\n",
				      out);
			is_open = true;
			kinds[k].draw(out, summary, left, chart);
		}
	}
	if (is_open)
		fputs("</div></section>\n", out);
}
