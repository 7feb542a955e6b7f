#include "reports/document/chart.h"

double *chart_add_series(struct chart *chart, const char *name, size_t colour)
{
	struct chart_series *series = &chart->series[chart->series_count++];

	series->name = name;
	series->colour = colour;
	for (size_t i = 0; i < CHART_POINTS_MAX; i++)
		series->y[i] = NAN;
	return series->y;
}

double chart_height(const struct chart *chart, size_t series, size_t point)
{
	double y = chart->series[series].y[point];

	while (chart->stacked && series-- > 0)
		y += chart->series[series].y[point];
	return y;
}

static double extreme(const struct chart *chart, double (*pick)(double, double))
{
	double found = NAN;

	for (size_t s = 0; s < chart->series_count; s++)
		for (size_t i = 0; i < chart->points; i++)
			found = pick(found, chart_height(chart, s, i));
	return found;
}

double chart_peak(const struct chart *chart)
{
	return extreme(chart, fmax);
}

double chart_trough(const struct chart *chart)
{
	return extreme(chart, fmin);
}
