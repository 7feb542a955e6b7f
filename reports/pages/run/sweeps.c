/* A sweep as lines along its first key and, if it has two, as heat maps. */
#include "reports/analysis/run/sweep.h"
#include "reports/pages/run/section.h"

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
static double value_of(const struct summary_cell *cell, const struct panel *panel)
{
	return cell_is_valid(cell) ? cell_median(cell, panel->metric) : NAN;
}

static size_t place_on(const struct sweep_axis *axis, const struct summary_cell *cell)
{
	struct label value = sweep_value_of(cell, axis->key);
	size_t place = 0;

	while (place < axis->values.count && !text_equal(axis->values.items[place], value.text))
		place++;
	return place;
}

static const char *title_of(struct document *doc, const struct run_view *run,
                            const struct panel *panel)
{
	const struct metric *metric = metric_find(panel->metric);
	bool is_bound = false;

	for_each(cell, run->policies.cells, run->policies.cell_count)
		is_bound |= cell_metric(cell, panel->metric)->lower_bound;
	return document_keep(doc, "%s%s%s", metric->title, is_bound ? ", at least" : "",
	                     metric->timed ? time_mark(run) : "");
}

static void add_lines(struct document *doc, const char *title, const struct panel *panel,
                      const struct sweep_slices *lines, const struct sweep_axis *axis)
{
	size_t points = MIN(axis->values.count, CHART_POINTS_MAX);
	struct chart chart = {
		.title = title,
		.x_title = axis->label,
		.y_title = "median",
		.format = panel->format,
		.binary = panel->format == units_bytes,
		.points = points,
		.label_every = divide_up(points, X_LABELS_MAX),
		.size = CHART_SMALL,
	};

	for (size_t i = 0; i < points; i++) {
		chart.x[i] = (double)i;
		snprintf(chart.x_labels[i].text, sizeof(struct label), "%s", axis->values.items[i]);
	}
	for_each(line, lines->items, MIN(lines->count, CHART_SERIES_MAX)) {
		double *y = chart_add_series(&chart, line->name, chart.series_count);

		for_each(cell, line->cells, line->cell_count)
			if (place_on(axis, *cell) < points)
				y[place_on(axis, *cell)] = value_of(*cell, panel);
	}
	if (chart_peak(&chart) > 0)
		document_chart(doc, &chart);
}

static struct table heat_map_of(const struct sweep_slice *plane, const struct panel *panel,
                                const struct sweep *sweep, double peak)
{
	const struct sweep_axis *across = &sweep->axes[0], *down = &sweep->axes[1];
	size_t columns = MIN(across->values.count, CHARTED_MAX);
	struct table table = { .style = TABLE_HEAT, .text_columns = 1 };

	table_add_column(&table, "%s ↓ %s →", down->label, across->label);
	for_each(value, across->values.items, columns)
		table_add_column(&table, "%s", *value);
	for (size_t row = 0; row < MIN(down->values.count, CHARTED_MAX); row++) {
		double values[CHARTED_MAX];

		for_each(value, values, columns)
			*value = NAN;
		for_each(cell, plane->cells, plane->cell_count)
			if (place_on(down, *cell) == row && place_on(across, *cell) < columns)
				values[place_on(across, *cell)] = value_of(*cell, panel);
		table_add(&table, "%s", down->values.items[row]);
		for_each(value, values, columns)
			table_add(&table, "%s", panel->format(*value).text)->share =
				fmax(*value / peak, 0);
	}
	return table;
}

/* One for each policy, on a shared scale from zero. */
static void add_heat_maps(struct document *doc, const char *title, const struct panel *panel,
                          const struct sweep_slices *planes, const struct sweep *sweep)
{
	double peak = 0;

	for_each(plane, planes->items, planes->count)
		for_each(cell, plane->cells, plane->cell_count)
			peak = fmax(peak, value_of(*cell, panel));
	if (peak == 0)
		return;
	for_each(plane, planes->items, MIN(planes->count, CHART_SERIES_MAX))
		document_table(doc, heat_map_of(plane, panel, sweep, peak))->caption =
			xasprintf("%s: %s", title, plane->name);
}

static void add_sweep(struct document *doc, const struct run_view *run, const struct sweep *sweep)
{
	const struct sweep_axis *across = sweep->axes,
				*down = sweep->axis_count > 1 ? across + 1 : NULL;
	struct sweep_slices lines = sweep_slices_of(&run->policies, sweep, across, NULL);
	struct sweep_slices planes = sweep_slices_of(&run->policies, sweep, across, down);

	if (lines.count > CHART_SERIES_MAX || across->values.count > CHARTED_MAX ||
	    (down && down->values.count > CHARTED_MAX))
		document_text(
			doc, TEXT_NOTE,
			"This sweep is too large to draw whole; the table above has all of it.");
	for_each(panel, panels, ARRAY_SIZE(panels))
		add_lines(doc, title_of(doc, run, panel), panel, &lines, across);
	if (down)
		for_each(panel, panels, ARRAY_SIZE(panels))
			add_heat_maps(doc, title_of(doc, run, panel), panel, &planes, sweep);
	sweep_slices_free(&lines);
	sweep_slices_free(&planes);
}

void sweeps_section(struct document *doc, const struct run_view *run)
{
	CLEANUP(sweeps_free) struct sweeps sweeps = sweeps_of(&run->policies);

	document_section(
		doc, &(struct section){ "sweep", "The sweep",
	                                "Its values are evenly spaced, in the profile's order. A "
	                                "figure that is missing or zero throughout is not drawn.",
	                                DETAIL_FULL });
	for_each(sweep, sweeps.items, MIN(sweeps.count, CHARTED_MAX)) {
		if (!sweep->axis_count)
			continue;
		if (sweeps.count > 1)
			document_text(doc, TEXT_HEADING, "%s", sweep->workload);
		add_sweep(doc, run, sweep);
	}
}
