/* A chart of lines or stacked areas, as data. Its scales and ticks are the format's to choose. */
#pragma once

#include "model/metrics/metric.h"

#define CHART_POINTS_MAX 64
/* Colours are numbered from 0, and repeat after this many. */
#define CHART_COLOURS 8
#define CHART_SERIES_MAX CHART_COLOURS

/* Charts that follow one another stand side by side: three, four or two across a wide page. */
enum chart_size {
	CHART_MEDIUM,
	CHART_SMALL,
	CHART_LARGE,
};

#define CHART_TICKS_MAX 3

struct chart_tick {
	double x;
	struct label label;
};

struct chart_series {
	const char *name;
	size_t colour;
	bool dashed;
	size_t dotted;              /* this many of its last points are marked with a dot */
	double y[CHART_POINTS_MAX]; /* NAN leaves a gap */
};

/* It borrows its texts; document_chart() copies them. */
struct chart {
	const char *title, *x_title, *y_title;
	struct label (*format)(double y);
	const struct metric *metric; /* if there is no `format`, values are of this */
	bool logarithmic, stacked;
	bool binary;    /* ticks are at round numbers of KiB, MiB and so on */
	bool is_zoomed; /* the axis starts near the lowest value, and not at 0 */
	double y_top;   /* the axis reaches at least this, so that charts can share a scale */

	double x_top; /* likewise, where x is a plain number */

	size_t points;
	double x[CHART_POINTS_MAX];              /* rising */
	struct label x_labels[CHART_POINTS_MAX]; /* shown on hover */
	size_t label_every; /* label every such point on the axis; 0: x is a plain number from 0 */
	struct chart_tick ticks[CHART_TICKS_MAX]; /* if there are any, the axis has only these */
	size_t tick_count;
	double shade_from, shade_to;

	size_t series_count;
	struct chart_series series[CHART_SERIES_MAX];

	const char *note; /* shown below it; or NULL */
	enum chart_size size;
};

/* Adds a series, and gives its values, which are all missing so far. */
double *chart_add_series(struct chart *chart, const char *name, size_t colour);
/* Where a series is drawn at a point: on top of the earlier ones, if they are stacked. */
double chart_height(const struct chart *chart, size_t series, size_t point);
/* The highest and the lowest value drawn, or NAN if there is none. */
double chart_peak(const struct chart *chart);
double chart_trough(const struct chart *chart);
