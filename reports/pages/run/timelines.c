/* Residency, migration, swap and each mechanism's work, over one trial of each cell. */
#include "model/mechanism.h"
#include "reports/pages/run/section.h"

static const struct timeline common[] = {
	{ "Lookups served by",
	  "share of lookups",
	  TIMELINE_PARTS,
	  { { "fast_access_share", "fast tier", 0 },
	    { "slow_access_share", "slow tier", 1 },
	    { "pool_access_share", "pool", 4 },
	    { "ssd_access_share", "SSD", 3 } } },
	{ "Memory in each tier",
	  "workload memory",
	  TIMELINE_LEVEL,
	  { { "resident_fast_bytes", "fast tier", 0 },
	    { "resident_slow_bytes", "slow tier", 1 },
	    { "resident_pool_bytes", "pool", 4 },
	    { "swapped_bytes", "swap", 3 } } },
	{ "Working set",
	  "memory touched per sampling round",
	  TIMELINE_LEVEL,
	  { { "working_set_bytes", "working set", 2 } } },
	{ "Migration",
	  "bytes per second",
	  TIMELINE_RATE,
	  { { "demote_bytes", "demotion", 1 }, { "promote_bytes", "promotion", 2 } } },
	{ "Swap",
	  "bytes per second",
	  TIMELINE_RATE,
	  { { "swap_out_bytes", "out", 3 }, { "swap_in_bytes", "in", 5 } } },
	{ "Pressure stalls (PSI)",
	  "share of time stalled",
	  TIMELINE_SHARE,
	  { { "psi_memory_some_share", "memory", 4 }, { "psi_io_some_share", "I/O", 7 } } },
};

static const struct timeline batches = { "Input batches evicted before use",
	                                 "share of their pages",
	                                 TIMELINE_SHARE,
	                                 { { "batch_demoted_share", "demoted", 1 },
	                                   { "batch_swapped_share", "swapped", 3 } } };

/* One chart of one trial. */
struct panel {
	const struct timeline *timeline;
	const struct trial *trial;
	struct chart chart;
};

struct panels {
	struct panel *items;
	size_t count;
};

static double seconds_into(const struct trial *trial, const json_t *reading)
{
	return (reading_time_ns(reading) - reading_time_ns(trial->readings.start)) / 1e9;
}

/* Chooses the readings to draw between: one more than the points that it returns. */
static size_t choose_readings(const struct trial *trial, const json_t *samples,
                              const json_t *chosen[CHART_POINTS_MAX + 1])
{
	const json_t *last = json_array_get(samples, json_array_size(samples) - 1), *sample;
	/* Samples that nearly coincide, as at the end of a phase, would give wild rates. */
	double spacing_s = seconds_into(trial, last) / CHART_POINTS_MAX;
	size_t i, points = 0;

	chosen[0] = json_array_get(samples, 0);
	json_array_foreach(samples, i, sample)
		if (points < CHART_POINTS_MAX &&
		    seconds_into(trial, sample) - seconds_into(trial, chosen[points]) > spacing_s)
			chosen[++points] = sample;
	return points;
}

static void add_lines(struct chart *chart, const struct timeline *timeline,
                      const struct manifest *manifest, const json_t *const *readings)
{
	for_each(line, timeline->lines, TIMELINE_LINES_MAX) {
		const struct metric *metric = line->metric ? metric_find(line->metric) : NULL;
		double *y;

		if (!metric || ((metric->tier == TIER_POOL || metric->place == PLACE_POOL) &&
		                !manifest->facts.tiers.nodes[TIER_POOL].count))
			continue;
		y = chart_add_series(chart, line->name, line->colour);
		for (size_t i = 0; i < chart->points; i++) {
			const json_t *from = readings[i], *to = readings[i + 1];

			y[i] = metric_over(metric->name, manifest, from, to);
			if (timeline->shape == TIMELINE_RATE)
				y[i] = y[i] * 1e9 / (reading_time_ns(to) - reading_time_ns(from));
		}
	}
}

/* It adds nothing if the trial has too few samples, or if all is 0. */
static void add_panel(struct panels *panels, const struct timeline *timeline,
                      const struct histories *histories, size_t index)
{
	const struct trial *trial = &histories->trials[index];
	const bool is_share =
		timeline->shape == TIMELINE_SHARE || timeline->shape == TIMELINE_PARTS;
	const json_t *readings[CHART_POINTS_MAX + 1] = { 0 };
	struct chart chart = {
		.title = timeline->title,
		.y_title = timeline->y_title,
		.format = is_share ? units_percent : units_bytes,
		.binary = !is_share,
		.stacked = timeline->shape == TIMELINE_LEVEL || timeline->shape == TIMELINE_PARTS,
		.points =
			choose_readings(trial, json_array_get(histories->samples, index), readings),
		.shade_from = seconds_into(trial, trial->readings.begin),
		.shade_to = seconds_into(trial, trial->readings.end),
		.size = CHART_SMALL,
	};

	for (size_t i = 0; i < chart.points; i++) {
		chart.x[i] = seconds_into(trial, readings[i + 1]);
		snprintf(chart.x_labels[i].text, sizeof(struct label), "%.1f s, %s", chart.x[i],
		         reading_phase(readings[i + 1]));
	}
	add_lines(&chart, timeline, histories->manifest, readings);
	if (chart_peak(&chart) > 0)
		*APPEND(panels->items, panels->count) = (struct panel){ timeline, trial, chart };
}

static void add_panels(struct panels *panels, const struct run_view *run, size_t index)
{
	const struct histories *histories = &run->histories;
	const struct cell_facts *cell = &run->summary->cells[histories->trials[index].cell].facts;

	for_each(timeline, common, ARRAY_SIZE(common))
		add_panel(panels, timeline, histories, index);
	for_each_mechanism(mechanism)
		if (mechanism->timeline &&
		    mechanism_is_on(mechanism, cell->placement, cell->controllers))
			add_panel(panels, mechanism->timeline, histories, index);
	if (cell->spec.input_depth)
		add_panel(panels, &batches, histories, index);
}

static double shared_peak(const struct panels *panels, const struct timeline *timeline)
{
	double peak = 0;

	for_each(panel, panels->items, panels->count)
		if (panel->timeline == timeline)
			peak = fmax(peak, chart_peak(&panel->chart));
	return peak;
}

void timelines_section(struct document *doc, const struct run_view *run)
{
	auto_free char *x_title = xasprintf("seconds%s", time_mark(run));
	auto_free char *rest = NULL;
	struct panels panels = { 0 };
	double longest_s = 0;

	if (!run->policies.cell_count)
		return;
	if (run->summary->cell_count > CHARTED_MAX)
		rest = xasprintf(" These are the first %d configurations of %zu.", CHARTED_MAX,
		                 run->summary->cell_count);
	document_section(doc, &(struct section){ "time", "Over time", .detail = DETAIL_FULL });
	for (size_t i = 0; i < run->histories.count; i++)
		add_panels(&panels, run, i);
	for_each(panel, panels.items, panels.count)
		longest_s = fmax(longest_s, panel->chart.x[panel->chart.points - 1]);
	if (panels.count)
		document_text(
			doc, TEXT_PARAGRAPH,
			"One trial of each configuration, drawn on the same scales. The workload "
			"creates its data, warms up, and is then measured; the measurement window "
			"is shaded. A chart that stayed at 0 is left out.%s",
			rest ?: "");
	for_each(panel, panels.items, panels.count) {
		if (panel == panels.items || panel->trial != panel[-1].trial)
			document_text(doc, TEXT_HEADING, "%s",
			              name_of(&run->summary->cells[panel->trial->cell]));
		panel->chart.x_title = x_title;
		panel->chart.x_top = longest_s;
		panel->chart.y_top = shared_peak(&panels, panel->timeline);
		document_chart(doc, &panel->chart);
	}
	free(panels.items);
}
