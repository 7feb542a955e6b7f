/* Residency, migration, swap and pressure over the course of one trial of each cell. */
#include "reports/pages/run/sections.h"

#define LINES_MAX 4

enum shape {
	SHAPE_LEVEL, /* read off one sample */
	SHAPE_RATE,  /* a change between two, for each second */
	SHAPE_SHARE, /* a metric that is already relative to time */
};

static const struct panel {
	const char *title, *y_title;
	enum shape shape;
	struct {
		const char *metric, *name;
		size_t colour;
	} lines[LINES_MAX];
	const char *needs; /* if not NULL, only cells that have this field get the panel */
} panels[] = {
	{ "Residency",
	  "workload memory",
	  SHAPE_LEVEL,
	  { { "resident_fast_bytes", "fast tier", 0 },
	    { "resident_slow_bytes", "slow tier", 1 },
	    { "resident_pool_bytes", "pool", 4 },
	    { "swapped_bytes", "swap", 3 } } },
	{ "Migration",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "demote_bytes", "demotion", 1 }, { "promote_bytes", "promotion", 2 } } },
	{ "Swap",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "swap_out_bytes", "out", 3 }, { "swap_in_bytes", "in", 5 } } },
	{ "Pressure (PSI)",
	  "share of time stalled",
	  SHAPE_SHARE,
	  { { "psi_memory_some_share", "memory", 4 }, { "psi_io_some_share", "I/O", 7 } } },
	{ "TMO's decisions",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "proactive_reclaim_bytes", "reclaim asked for", 6 } },
	  "controllers.tmo" },
	{ "Backpressure",
	  "share of time",
	  SHAPE_SHARE,
	  { { "throttle_share", "rested", 6 } },
	  "controllers.throttle" },
	{ "DAMON's moves",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "damon_demote_bytes", "cold, down", 1 }, { "damon_promote_bytes", "hot, up", 2 } },
	  "controllers.damon" },
	{ "Hints",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "hint_ahead_bytes", "asked for ahead", 6 }, { "hint_release_bytes", "released", 7 } },
	  "controllers.hints" },
	{ "The segment's batches",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "segment_write_bytes", "written", 6 } },
	  "controllers.segment" },
	{ "The managed store's log",
	  "bytes a second",
	  SHAPE_RATE,
	  { { "store_write_bytes", "written", 3 },
	    { "store_read_bytes", "read", 5 },
	    { "store_cleaned_bytes", "cleaning", 6 } },
	  "controllers.managed" },
	{ "Batches lost before use",
	  "share of their pages",
	  SHAPE_SHARE,
	  { { "batch_demoted_share", "demoted", 1 }, { "batch_swapped_share", "swapped", 3 } },
	  "spec.input" },
};

static double seconds_into(const json_t *trial, const json_t *reading)
{
	return (doc_number(reading, "time_ns") - doc_number(trial, "readings.start.time_ns")) / 1e9;
}

static double value_between(const struct panel *panel, const char *metric, const json_t *manifest,
                            const json_t *from, const json_t *to)
{
	double value = metric_between(metric, manifest, from, to);

	return panel->shape == SHAPE_RATE
	               ? value * 1e9 / (doc_number(to, "time_ns") - doc_number(from, "time_ns"))
	               : value;
}

static void fill_chart(struct chart *chart, const struct panel *panel, const json_t *manifest,
                       const json_t *trial, const json_t *samples)
{
	const json_t *from = json_array_get(samples, 0), *to;
	/* Samples that nearly coincide, as at the end of a phase, would give wild rates. */
	double spacing_s =
		seconds_into(trial, json_array_get(samples, json_array_size(samples) - 1)) /
		CHART_POINTS_MAX;
	const char *drawn[LINES_MAX] = { 0 };
	size_t i;

	*chart = (struct chart){
		.title = panel->title,
		.y_title = panel->y_title,
		.format = panel->shape == SHAPE_SHARE ? units_percent : units_bytes,
		.binary = panel->shape != SHAPE_SHARE,
		.stacked = panel->shape == SHAPE_LEVEL,
		.shade_from = seconds_into(trial, doc_get(trial, "readings.begin")),
		.shade_to = seconds_into(trial, doc_get(trial, "readings.end")),
	};
	for (size_t l = 0; l < LINES_MAX && panel->lines[l].metric; l++) {
		if (text_equal(panel->lines[l].name, "pool") &&
		    !json_array_size(doc_get(manifest, "tiers.pool_nodes")))
			continue;
		drawn[chart->series_count] = panel->lines[l].metric;
		chart_add_series(chart, panel->lines[l].name, panel->lines[l].colour);
	}
	json_array_foreach(samples, i, to) {
		size_t at = chart->points;

		if (at == CHART_POINTS_MAX ||
		    !(seconds_into(trial, to) - seconds_into(trial, from) > spacing_s))
			continue;
		chart->x[at] = seconds_into(trial, to);
		snprintf(chart->x_labels[at].text, sizeof(struct label), "%.1f s, %s", chart->x[at],
		         doc_text(to, "phase"));
		for (size_t l = 0; l < chart->series_count; l++)
			chart->series[l].y[at] = value_between(panel, drawn[l], manifest, from, to);
		chart->points++;
		from = to;
	}
}

/* The first valid trial of each of the first cells; failing that, any, to show what went wrong. */
static json_t *choose_trials(const struct record *record, size_t cell_count)
{
	json_t *chosen = json_array(), *trial;
	size_t i;

	for (i = 0; i < MIN(cell_count, CHARTED_MAX); i++)
		json_array_append_new(chosen, json_null());
	json_array_foreach(record->all_trials, i, trial) {
		const json_t *current = json_array_get(chosen, doc_count(trial, "cell"));

		if (json_is_null(current) ||
		    (!summary_cell_valid(current) && summary_cell_valid(trial)))
			json_array_set(chosen, doc_count(trial, "cell"), trial);
	}
	return chosen;
}

static void write_charts(FILE *out, const json_t *summary, const json_t *manifest,
                         const json_t *chosen, const json_t *samples)
{
	auto_free struct chart *charts =
		xcalloc(json_array_size(chosen) * ARRAY_SIZE(panels), sizeof(*charts));
	auto_free char *x_title = xasprintf("seconds%s", html_time_mark(summary));
	double peaks[ARRAY_SIZE(panels)] = { 0 };
	const json_t *trial;
	size_t c;

	json_array_foreach(chosen, c, trial) {
		for (size_t p = 0; p < ARRAY_SIZE(panels); p++) {
			fill_chart(&charts[c * ARRAY_SIZE(panels) + p], &panels[p], manifest, trial,
			           json_array_get(samples, c));
			peaks[p] = fmax(peaks[p], chart_peak(&charts[c * ARRAY_SIZE(panels) + p]));
		}
	}
	json_array_foreach(chosen, c, trial) {
		if (!charts[c * ARRAY_SIZE(panels)].points)
			continue;
		markup_wrap(out, "<div class=\"cell\"><h3>", "</h3><div class=\"charts\">\n", "%s",
		            doc_text(json_array_get(doc_get(summary, "cells"), c), "name"));
		for (size_t p = 0; p < ARRAY_SIZE(panels); p++) {
			struct chart *chart = &charts[c * ARRAY_SIZE(panels) + p];

			chart->x_title = x_title;
			chart->y_top = peaks[p];
			if (!panels[p].needs ||
			    doc_get(json_array_get(doc_get(summary, "cells"), c), panels[p].needs))
				chart_write(out, chart);
		}
		fputs("</div></div>\n", out);
	}
}

int html_write_timelines(FILE *out, const json_t *summary, const struct record *record,
                         struct error *err)
{
	size_t cell_count = json_array_size(doc_get(summary, "cells"));
	auto_json json_t *chosen = choose_trials(record, cell_count);
	auto_json json_t *samples = NULL;

	TRY(record_load_samples(record, chosen, &samples, err));
	fputs("<section id=\"time\"><h2>Over time</h2><p>One trial of each cell, on shared scales: "
	      "the fill, the warm-up, and "
	      "the measured window, which is shaded.",
	      out);
	if (cell_count > CHARTED_MAX)
		fprintf(out, " These are the first %d cells of %zu.", CHARTED_MAX, cell_count);
	fputs("</p>\n", out);
	write_charts(out, summary, record->source, chosen, samples);
	fputs("</section>\n", out);
	return 0;
}
