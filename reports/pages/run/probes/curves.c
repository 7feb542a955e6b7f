/* The probes' curves: bandwidth by threads, latency under load, and tails. */
#include "reports/pages/run/section.h"

#define CURVES_MAX (2 * CHARTED_MAX) /* of each kind */

/* The cells that are still to be drawn. One that has been becomes NULL. */
struct waiting {
	const struct summary_cell **cells;
	size_t count;
};

/* Each fills a chart with the first cell and any that can join it. The document keeps its texts. */
typedef void drawer(struct chart *chart, struct waiting left, struct document *doc,
                    const struct run_view *run);

static struct label rate_label(double bytes_per_s)
{
	return metric_label(metric_find("bandwidth_bytes_per_s"), bytes_per_s);
}

static bool shares_axis(const struct summary_cell *a, const struct summary_cell *b)
{
	const struct recorded_pair *x = a->facts.pair, *y = b->facts.pair;

	return x && y && x->cpu_node == y->cpu_node && x->memory_node == y->memory_node &&
	       a->facts.spec.threads == b->facts.spec.threads && a->curve_count == b->curve_count;
}

/* Its pattern, unless another line has that name. */
static const char *line_name(const struct chart *chart, const struct summary_cell *cell)
{
	const char *pattern = cell->facts.spec.pattern ?: "";

	for_each(series, chart->series, chart->series_count)
		if (text_equal(series->name, pattern))
			return name_of(cell);
	return pattern;
}

static void draw_bandwidth(struct chart *chart, struct waiting left, struct document *doc,
                           const struct run_view *run)
{
	const struct summary_cell *first = left.cells[0];
	const struct recorded_pair *pair = first->facts.pair;

	*chart = (struct chart){
		.title = pair ? document_keep(doc, "Bandwidth of %s, from node %d",
		                              node_title(doc, run, pair->memory_node),
		                              pair->cpu_node)
		              : name_of(first),
		.x_title = "threads",
		.y_title = document_keep(doc, "bandwidth%s", time_mark(run)),
		.format = rate_label,
		.binary = true,
		.points = MIN(first->curve_count, CHART_POINTS_MAX),
		.label_every = 1,
	};
	/* The counts grow by ratios, so even steps make a logarithmic axis. */
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = (double)i;
		chart->x_labels[i] = units_count(first->curve[i].threads);
	}
	for_each(cell, left.cells, left.count) {
		double *y;

		if (!*cell || chart->series_count == CHART_SERIES_MAX ||
		    (*cell != first && !shares_axis(first, *cell)))
			continue;
		y = chart_add_series(chart, line_name(chart, *cell), chart->series_count);
		for (size_t i = 0; i < chart->points; i++)
			y[i] = (*cell)->curve[i].bandwidth_bytes_per_s;
		*cell = NULL;
	}
}

/* "<what>: node 1 (the card), from node 0". */
static const char *title_of(struct document *doc, const struct run_view *run,
                            const struct summary_cell *cell, const char *what)
{
	const struct recorded_pair *pair = cell->facts.pair;

	return pair ? document_keep(doc, "%s: %s, from node %d", what,
	                            node_title(doc, run, pair->memory_node), pair->cpu_node)
	            : name_of(cell);
}

static int by_bandwidth(const void *a, const void *b)
{
	double x = ((const struct curve_point *)a)->bandwidth_bytes_per_s,
	       y = ((const struct curve_point *)b)->bandwidth_bytes_per_s;

	return (x > y) - (x < y);
}

static void draw_loaded(struct chart *chart, struct waiting left, struct document *doc,
                        const struct run_view *run)
{
	const struct summary_cell *cell = left.cells[0];
	struct curve_point points[CHART_POINTS_MAX];
	double *y;

	*chart = (struct chart){
		.title = title_of(doc, run, cell,
		                  document_keep(doc, "Latency under %s load",
		                                cell->facts.spec.pattern ?: "")),
		.x_title = "bandwidth, GiB/s",
		.y_title = document_keep(doc, "latency%s", time_mark(run)),
		.format = units_duration,
		.points = MIN(cell->curve_count, CHART_POINTS_MAX),
	};
	for (size_t i = 0; i < chart->points; i++)
		points[i] = cell->curve[i];
	qsort(points, chart->points, sizeof(*points), by_bandwidth);
	y = chart_add_series(chart, cell->facts.spec.pattern ?: "", 0);
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = fmax(points[i].bandwidth_bytes_per_s, 0) / GIB;
		chart->x_labels[i] = rate_label(chart->x[i] * GIB);
		y[i] = points[i].latency_ns;
	}
}

static void draw_idle(struct chart *chart, struct waiting left, struct document *doc,
                      const struct run_view *run)
{
	chart_start_tails(chart, "Latency of single memory loads, when idle", run->is_emulated);
	for_each(cell, left.cells, MIN(left.count, CHART_SERIES_MAX)) {
		chart_add_pooled(chart, cell_metric(*cell, "access_p99_ns"),
		                 probe_title(doc, run, *cell), chart->series_count);
		*cell = NULL;
	}
}

static void draw_storm(struct chart *chart, struct waiting left, struct document *doc,
                       const struct run_view *run)
{
	const struct summary_cell *cell = left.cells[0];

	chart_start_tails(chart,
	                  title_of(doc, run, cell,
	                           cell->facts.spec.huge_pages == HUGE_PAGES_YES
	                                   ? "Load latency while huge pages migrate"
	                                   : "Load latency while pages migrate"),
	                  run->is_emulated);
	chart_add_pooled(chart, cell_metric(cell, "access_p99_ns"), "no migration", 0);
	chart_add_pooled(chart, cell_metric(cell, "storm_p99_ns"), "heavy migration", 3);
}

/* Draws the cells that have the metric. */
static void add_charts(struct document *doc, const struct run_view *run, const char *metric,
                       drawer *draw)
{
	auto_free const struct summary_cell **cells = NULL;
	size_t count = 0;
	struct chart chart;

	for_each(cell, run->summary->cells, run->summary->cell_count)
		if (!isnan(cell_median(cell, metric)))
			*APPEND(cells, count) = cell;
	for (size_t i = 0, drawn = 0; i < count && drawn < CURVES_MAX; i++) {
		if (!cells[i])
			continue;
		draw(&chart, (struct waiting){ cells + i, count - i }, doc, run);
		document_chart(doc, &chart);
		drawn++;
	}
}

void curves_section(struct document *doc, const struct run_view *run)
{
	document_section(doc, &(struct section){ "curves", "Bandwidth and latency curves",
	                                         .detail = DETAIL_FULL });
	add_charts(doc, run, "bandwidth_bytes_per_s", draw_bandwidth);
	add_charts(doc, run, "loaded_latency_ns", draw_loaded);
	add_charts(doc, run, "latency_ns", draw_idle);
	add_charts(doc, run, "migrate_up_bytes_per_s", draw_storm);
}
