#include "reports/pages/capacity/curves.h"

#include "reports/pages/capacity/sentences.h"

#define MEASURED_COLOUR 3

#define OF(member) offsetof(struct prediction, member)
#define MEASURED(member) offsetof(struct measured_point, measured.member)

/* Members are given by their offsets; 0 is none. */
static const struct plot {
	const char *title, *y_title;
	struct label (*format)(double y);
	size_t predicted, floor, measured;
	bool is_logarithmic;
} main_plots[] = {
	[BASIS_LOOKUPS] = { "Slowdown", "relative to all data in DRAM", slowdown_label,
	                    OF(modelled_slowdown), 0, MEASURED(slowdown), true },
	[BASIS_WORKING_SET] = { "SSD refills", "bytes per second", units_bytes,
	                        OF(refill_bytes_per_s) },
	[BASIS_REQUESTS] = { "Hit share", "of requested blocks", units_percent, OF(hit_share), 0,
	                     MEASURED(hit_share) },
};

static const struct plot plots[] = {
	{ "SSD writes", "bytes per lookup", units_bytes, OF(lookup.ssd_write_bytes),
	  OF(floor_write_bytes), MEASURED(write_bytes) },
	{ "SSD refills", "bytes per lookup", units_bytes, OF(refill_bytes), OF(floor_refill_bytes),
	  MEASURED(refill_bytes) },
	{ "Drive life", "days", units_count, OF(drive_life_days), .is_logarithmic = true },
};

static double member_at(const void *owner, size_t offset)
{
	double value = *(const double *)((const char *)owner + offset);

	return isfinite(value) ? value : NAN;
}

static struct chart chart_along(struct document *doc, const struct capacity *capacity,
                                const struct plot *plot)
{
	const struct capacity_curve *curve = &capacity->forecasts->curve;
	const double last = (double)curve->points[curve->point_count - 1].slow_bytes;
	const double middle = exp2(floor(log2(0.7 * last)));
	double doubtful_from = capacity->forecasts->evidence_bytes - (double)curve->fast_bytes;
	struct chart chart = {
		document_keep(doc, "%s, predicted", plot->title),
		"slow memory",
		plot->y_title,
		plot->format,
		.logarithmic = plot->is_logarithmic,
		.binary = plot->format == units_bytes,
		.points = curve->point_count,
		.ticks = { { 0, units_bytes(0) },
		           { middle, units_bytes(middle) },
		           { last, units_bytes(last) } },
		.tick_count = CHART_TICKS_MAX,
		.size = CHART_LARGE,
	};

	for (size_t i = 0; i < chart.points; i++) {
		chart.x[i] = (double)curve->points[i].slow_bytes;
		chart.x_labels[i] = units_bytes(chart.x[i]);
	}
	if (doubtful_from < last) {
		chart.shade_from = fmax(doubtful_from, 0);
		chart.shade_to = last;
		chart.note =
			"The input is too short for a reliable prediction at the shaded sizes.";
	}
	return chart;
}

/* One that has no values is left out. */
static void add_line(struct chart *chart, const char *name, size_t colour,
                     const struct capacity_curve *curve, size_t member, bool is_dashed)
{
	double *values = chart_add_series(chart, name, colour);
	bool has_any = false;

	for (size_t i = 0; i < chart->points; i++)
		has_any |= !isnan(values[i] = member_at(&curve->points[i], member));
	chart->series[chart->series_count - 1].dashed = is_dashed;
	chart->series_count -= !has_any;
}

/* Each policy's points are one series. */
static void add_measured(struct document *doc, struct chart *chart, const struct capacity *capacity,
                         size_t member)
{
	const size_t first = chart->series_count;

	for_each(point, capacity->measured, capacity->measured_count) {
		const char *name = document_keep(doc, "%s, measured", point->policy);
		size_t at = 0, series = first;

		while (at < chart->points && chart->x[at] != capacity_measured_at(capacity, point))
			at++;
		while (series < chart->series_count &&
		       !text_equal(chart->series[series].name, name))
			series++;
		if (at == chart->points || series == CHART_SERIES_MAX ||
		    isnan(member_at(point, member)))
			continue;
		if (series == chart->series_count)
			chart_add_series(chart, name, MEASURED_COLOUR + series - first);
		chart->series[series].y[at] = member_at(point, member);
		chart->series[series].dotted = chart->points;
	}
}

static void draw_shares(struct document *doc, const struct capacity *capacity,
                        const struct forecast *forecast)
{
	const struct plot plot = { document_keep(doc, "Where lookups are served under %s",
		                                 forecast->predictor->title),
		                   "share of lookups", units_percent };
	struct chart chart = chart_along(doc, capacity, &plot);

	chart.stacked = true;
	add_line(&chart, "fast", 0, &forecast->curve, OF(lookup.shares[PLACE_FAST]), false);
	add_line(&chart, "slow", 1, &forecast->curve, OF(lookup.shares[PLACE_SLOW]), false);
	add_line(&chart, "SSD", 3, &forecast->curve, OF(lookup.shares[PLACE_SSD]), false);
	document_chart(doc, &chart);
}

static void draw_plot(struct document *doc, const struct capacity *capacity,
                      const struct plot *plot)
{
	struct chart chart = chart_along(doc, capacity, plot);

	for (size_t i = 0; i < capacity->forecast_count; i++) {
		const struct forecast *forecast = &capacity->forecasts[i];

		add_line(&chart, forecast->predictor->title, 2 * i, &forecast->curve,
		         plot->predicted, false);
		if (plot->floor)
			add_line(&chart,
			         document_keep(doc, "least possible for %s",
			                       forecast->predictor->title),
			         2 * i, &forecast->curve, plot->floor, true);
	}
	if (plot->measured)
		add_measured(doc, &chart, capacity, plot->measured);
	document_chart(doc, &chart);
}

void capacity_draw_main_curve(struct document *doc, const struct capacity *capacity)
{
	draw_plot(doc, capacity, &main_plots[capacity->forecasts->predictor->basis]);
}

void capacity_draw_curves(struct document *doc, const struct capacity *capacity)
{
	for_each(plot, plots, ARRAY_SIZE(plots))
		draw_plot(doc, capacity, plot);
	for_each(forecast, capacity->forecasts, capacity->forecast_count)
		draw_shares(doc, capacity, forecast);
}

void capacity_draw_other_fast_sizes(struct document *doc, const struct capacity *capacity)
{
	for_each(forecast, capacity->forecasts, capacity->forecast_count) {
		const struct plot shown[] = { main_plots[forecast->predictor->basis], plots[0] };

		for_each(plot, shown, ARRAY_SIZE(shown)) {
			struct chart chart = chart_along(doc, capacity, plot);

			chart.title = document_keep(doc, "%s under %s, predicted", plot->title,
			                            forecast->predictor->title);
			for (size_t i = 0; i <= forecast->other_curve_count; i++) {
				const struct capacity_curve *curve =
					i ? &forecast->other_curves[i - 1] : &forecast->curve;

				add_line(&chart,
				         document_keep(doc, "%s of DRAM",
				                       units_bytes((double)curve->fast_bytes).text),
				         i, curve, plot->predicted, i > 0);
			}
			document_chart(doc, &chart);
		}
	}
}
