#include "reports/pages/charts.h"

#define POINTS_PER_NINE 4
#define TAIL_POINTS (6 * POINTS_PER_NINE + 1)

void chart_start(struct chart *chart, const char *title, const char *x_title,
                 const struct metric *metric)
{
	*chart = (struct chart){
		.title = title,
		.x_title = x_title,
		.y_title = metric->name,
		.metric = metric,
		.is_zoomed = true,
		.binary = metric->unit == UNIT_BYTES || metric->unit == UNIT_BYTES_PER_S,
	};
}

void chart_set_ranks(struct chart *chart, size_t count)
{
	chart->points = MIN(MAX(count, 2), CHART_POINTS_MAX);
	chart->label_every = chart->points - 1;
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = (double)i / (double)(chart->points - 1);
		snprintf(chart->x_labels[i].text, sizeof(chart->x_labels[i].text), "P%.0f",
		         100 * chart->x[i]);
	}
	chart->x_labels[0] = (struct label){ "lowest" };
	chart->x_labels[chart->points - 1] = (struct label){ "highest" };
}

void chart_add_ranked(struct chart *chart, const struct sample *values, const char *name,
                      size_t colour)
{
	double *y = chart_add_series(chart, name, colour);

	for (size_t i = 0; values->count && i < chart->points; i++)
		y[i] = values->values[lround(chart->x[i] * (double)(values->count - 1))];
}

/* x counts nines: 1 is P90, 2 is P99. Below P90 the axis is linear from the median at 0. */
static double quantile_at(double x)
{
	return x < 1 ? 0.5 + 0.4 * x : 1 - pow(10, -x);
}

void chart_start_tails(struct chart *chart, const char *title, bool is_emulated)
{
	*chart = (struct chart){
		.title = title,
		.x_title = "percentile",
		.y_title = is_emulated ? "time (emulated), log scale" : "time, log scale",
		.format = units_duration,
		.logarithmic = true,
		.points = 1,
		.label_every = POINTS_PER_NINE,
	};
	for (size_t i = 0; i < TAIL_POINTS; i++) {
		chart->x[i] = (double)i / POINTS_PER_NINE;
		snprintf(chart->x_labels[i].text, sizeof(chart->x_labels[i].text), "P%.*g",
		         2 + MAX((int)ceil(chart->x[i]) - 1, 0), 100 * quantile_at(chart->x[i]));
	}
}

void chart_add_tail(struct chart *chart, const struct histogram *histogram, const char *name,
                    size_t colour)
{
	double *y = chart_add_series(chart, name, colour);

	for (size_t i = 0; i < TAIL_POINTS; i++) {
		y[i] = histogram_quantile(histogram, quantile_at(chart->x[i]));
		chart->points = isnan(y[i]) ? chart->points : MAX(chart->points, i + 1);
	}
}

void chart_add_pooled(struct chart *chart, const struct summary_metric *p99, const char *name,
                      size_t colour)
{
	auto_free struct histogram *histogram = xcalloc(1, sizeof(*histogram));

	for_each(bucket, p99->buckets, p99->bucket_count)
		histogram_add(histogram, bucket->ns, bucket->count);
	chart_add_tail(chart, histogram, name, colour);
}
