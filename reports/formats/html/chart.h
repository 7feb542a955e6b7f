/* Line and stacked-area charts, as SVG narrow enough to stay legible on a phone. */
#pragma once

#include "base/units.h"
#include "reports/analysis/stats.h"
#include "reports/formats/html/markup.h"

#define CHART_POINTS_MAX 64
#define CHART_SERIES_MAX MARKUP_COLOURS

struct chart_series {
	const char *name;
	size_t colour;
	bool dashed;
	double y[CHART_POINTS_MAX]; /* NAN leaves a gap */
};

struct chart {
	const char *title, *x_title, *y_title;
	struct label (*format)(double y);
	bool logarithmic, stacked;
	bool binary;  /* ticks at round numbers of KiB, MiB and so on */
	double y_top; /* the axis reaches at least this, so that charts can share a scale */

	const struct metric *metric; /* if there is no `format`, values are of this */
	bool is_zoomed;              /* the axis starts near the lowest value, and not at 0 */

	size_t points;
	double x[CHART_POINTS_MAX];              /* rising */
	struct label x_labels[CHART_POINTS_MAX]; /* shown on hover */
	size_t label_every; /* label every such point on the axis; 0: x is a plain number from 0 */
	double shade_from, shade_to;

	size_t series_count;
	struct chart_series series[CHART_SERIES_MAX];
};

/* Empties it for a metric's values, with the axis near them. */
void chart_start(struct chart *chart, const char *title, const char *x_title,
                 const struct metric *metric);
/* Makes the points ranks from lowest to highest, for chart_add_ranked() to fill from sorted values.
 */
void chart_set_ranks(struct chart *chart, size_t count);
void chart_add_ranked(struct chart *chart, const struct sample *values, const char *name,
                      size_t colour);
/* Adds a series with no values yet. */
double *chart_add_series(struct chart *chart, const char *name, size_t colour);
/* The highest value drawn, or NAN if there is none. */
double chart_peak(const struct chart *chart);
void chart_write(FILE *out, const struct chart *chart);
