#include "reports/pages/run/sweeps.h"

#include "reports/analysis/run/sweep.h"
#include "reports/pages/charts.h"

#define X_LABELS_MAX 7
/* After the metric that was ranked. The first two go with it, and the rest are folded away. */
#define MAIN_METRICS "fast_access_share waf_system"
#define OTHER_METRICS                                                                              \
	"ssd_write_bytes_per_lookup ssd_refill_bytes_per_lookup lookups_per_s step_p99_ns "        \
	"tlb_flush_share"

/* A cell that does not count is a gap. */
static double value_of(const struct summary_cell *cell, const struct metric *metric)
{
	return cell_is_valid(cell) ? cell_median(cell, metric->name) : NAN;
}

static size_t place_on(const struct sweep_axis *axis, const struct summary_cell *cell)
{
	struct label value = sweep_value_of(cell, axis->key);
	size_t place = 0;

	while (place < axis->values.count && !text_equal(axis->values.items[place], value.text))
		place++;
	return place;
}

static double peak_of(const struct sweep_slices *slices, const struct metric *metric)
{
	double peak = 0;

	for_each(slice, slices->items, slices->count)
		for_each(cell, slice->cells, slice->cell_count)
			peak = fmax(peak, value_of(*cell, metric));
	return peak;
}

static const char *title_of(struct document *doc, const struct run_view *run,
                            const struct metric *metric)
{
	bool is_bound = false;

	for_each(cell, run->policies.cells, run->policies.cell_count)
		is_bound |= cell_metric(cell, metric->name)->lower_bound;
	return document_keep(doc, "%s%s%s", metric->title, is_bound ? ", at least" : "",
	                     metric->timed ? time_mark(run) : "");
}

static void start_lines(struct chart *chart, const char *title, const struct metric *metric,
                        const struct sweep_axis *axis)
{
	chart_start(chart, title, axis->label, metric);
	chart->is_zoomed = false;
	chart->points = MIN(axis->values.count, CHART_POINTS_MAX);
	chart->label_every = divide_up(chart->points, X_LABELS_MAX);
	for (size_t i = 0; i < chart->points; i++) {
		chart->x[i] = (double)i;
		snprintf(chart->x_labels[i].text, sizeof(struct label), "%s",
		         axis->values.items[i]);
	}
}

static void add_line(struct chart *chart, const struct sweep_slice *line, const char *name,
                     const struct sweep_axis *axis)
{
	double *y = chart_add_series(chart, name, chart->series_count);

	chart->series[chart->series_count - 1].dotted = chart->points;
	for_each(cell, line->cells, line->cell_count)
		if (place_on(axis, *cell) < chart->points)
			y[place_on(axis, *cell)] = value_of(*cell, chart->metric);
}

static const char *policy_of(const struct sweep_slice *line)
{
	return line->cells[0]->facts.policy ?: "";
}

/* Its values on the other axes, after a comma; or "". */
static const char *point_of(const struct sweep_slice *line)
{
	return text_after(line->name, policy_of(line)) ?: "";
}

/*
 * Lines that are too many for one chart become small multiples on one scale: a chart for each point
 * of the other axes, with a line for each policy or, if there is only one, for each of 8 points.
 */
static void add_lines(struct document *doc, const char *title, const struct metric *metric,
                      const struct sweep_slices *lines, const struct sweep_axis *axis)
{
	const bool by_point = lines->count > CHART_SERIES_MAX &&
	                      text_equal(point_of(&lines->items[0]), point_of(&lines->items[1]));
	const double peak = peak_of(lines, metric);
	const struct sweep_slice *line = lines->items, *end = line + lines->count;
	struct chart chart;

	for (size_t drawn = 0; peak > 0 && line < end && drawn < CHARTED_MAX; drawn++) {
		const struct sweep_slice *first = line;

		start_lines(&chart, title, metric, axis);
		for (; line < end && chart.series_count < CHART_SERIES_MAX &&
		       (!by_point || text_equal(point_of(line), point_of(first)));
		     line++)
			add_line(&chart, line, by_point ? policy_of(line) : line->name, axis);
		if (by_point)
			chart.title = document_keep(doc, "%s%s", title, point_of(first));
		else if (lines->count > CHART_SERIES_MAX)
			chart.title = document_keep(doc, "%s: %s to %s", title, first->name,
			                            line[-1].name);
		chart.size = CHART_SMALL;
		chart.y_top = peak;
		document_chart(doc, &chart);
	}
	if (peak > 0 && line < end)
		document_text(doc, TEXT_NOTE,
		              "Not drawn: %s and the %zu lines after it. The tables have them.",
		              line->name, (size_t)(end - line) - 1);
}

static struct table heat_map_of(const struct sweep_slice *plane, const struct metric *metric,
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
				values[place_on(across, *cell)] = value_of(*cell, metric);
		table_add(&table, "%s", down->values.items[row]);
		for_each(value, values, columns)
			table_add(&table, "%s", metric_label(metric, *value).text)->share =
				fmax(*value / peak, 0);
	}
	return table;
}

/* One for each policy, on a shared scale from zero. */
static void add_heat_maps(struct document *doc, const char *title, const struct metric *metric,
                          const struct sweep_slices *planes, const struct sweep *sweep)
{
	const double peak = peak_of(planes, metric);

	for_each(plane, planes->items, peak > 0 ? MIN(planes->count, CHARTED_MAX) : 0)
		document_table(doc, heat_map_of(plane, metric, sweep, peak))->caption =
			xasprintf("%s: %s", title, plane->name);
	if (peak > 0 && planes->count > CHARTED_MAX)
		document_text(doc, TEXT_NOTE,
		              "Not drawn: %s and the %zu maps after it. The tables have them.",
		              planes->items[CHARTED_MAX].name, planes->count - CHARTED_MAX - 1);
}

static void add_sweep(struct document *doc, const struct run_view *run, const struct sweep *sweep,
                      const struct words *metrics, bool as_heat_maps)
{
	const struct sweep_axis *across = sweep->axes, *down = as_heat_maps ? across + 1 : NULL;
	CLEANUP(sweep_slices_free)
	struct sweep_slices slices = sweep_slices_of(&run->policies, sweep, across, down);
	const size_t most = as_heat_maps ? CHARTED_MAX : CHART_POINTS_MAX;

	if (across->values.count > most || (down && down->values.count > most))
		document_text(doc, TEXT_NOTE,
		              "Only the first %zu values of a setting are drawn. The tables have "
		              "them all.",
		              most);
	for_each(name, metrics->items, metrics->count) {
		const struct metric *metric = summary_find_metric(&run->policies, *name);

		if (as_heat_maps)
			add_heat_maps(doc, title_of(doc, run, metric), metric, &slices, sweep);
		else
			add_lines(doc, title_of(doc, run, metric), metric, &slices, across);
	}
}

static void add_sweeps(struct document *doc, const struct run_view *run,
                       const struct sweeps *sweeps, const struct words *metrics, bool as_heat_maps)
{
	for_each(sweep, sweeps->items, MIN(sweeps->count, CHARTED_MAX)) {
		if (sweep->axis_count < (as_heat_maps ? 2 : 1))
			continue;
		if (sweeps->count > 1)
			document_text(doc, TEXT_HEADING, "%s", sweep->workload);
		add_sweep(doc, run, sweep, metrics, as_heat_maps);
	}
}

/* Adds those of the names that are not in `all` yet, to both lists. */
static void choose_metrics(const char *names, struct words *chosen, struct words *all)
{
	auto_words struct words listed = { 0 };

	words_split(&listed, names, ' ');
	for_each(name, listed.items, listed.count) {
		if (words_contain(all, *name))
			continue;
		words_add(all, "%s", *name);
		words_add(chosen, "%s", *name);
	}
}

void sweeps_section(struct document *doc, const struct run_view *run)
{
	CLEANUP(sweeps_free) struct sweeps sweeps = sweeps_of(&run->policies);
	auto_words struct words all = { 0 };
	auto_words struct words first = { 0 };
	auto_words struct words rest = { 0 };

	if (run->ranked)
		choose_metrics(run->ranked->name, &first, &all);
	choose_metrics(run->policies.run.tiers.nodes[TIER_SLOW].count ? MAIN_METRICS : "waf_system",
	               &first, &all);
	choose_metrics(OTHER_METRICS, &rest, &all);
	document_section(
		doc, &(struct section){ "sweep", "The sweep",
	                                "How the results change with each swept setting. Points "
	                                "are medians. The values of a setting are evenly spaced "
	                                "along the axis, in the order that the profile lists them.",
	                                DETAIL_FULL });
	add_sweeps(doc, run, &sweeps, &first, false);
	document_section(doc, &(struct section){ "sweep-more", "The sweep in other metrics", NULL,
	                                         DETAIL_FULL, true });
	add_sweeps(doc, run, &sweeps, &rest, false);
	document_section(doc, &(struct section){ "sweep-maps", "The sweep as heat maps", NULL,
	                                         DETAIL_FULL, true });
	add_sweeps(doc, run, &sweeps, &all, true);
}

bool sweeps_draw_whole(struct document *doc, const struct run_view *run,
                       const struct metric *metric, const char *title)
{
	CLEANUP(sweeps_free) struct sweeps sweeps = sweeps_of(&run->policies);
	CLEANUP(sweep_slices_free) struct sweep_slices lines = { 0 };
	struct chart chart;

	if (sweeps.count != 1 || !sweeps.items->axis_count)
		return false;
	lines = sweep_slices_of(&run->policies, sweeps.items, sweeps.items->axes, NULL);
	if (lines.count > CHART_SERIES_MAX)
		return false;
	start_lines(&chart, title, metric, sweeps.items->axes);
	chart.size = CHART_LARGE;
	for_each(line, lines.items, lines.count)
		add_line(&chart, line, line->name, sweeps.items->axes);
	document_chart(doc, &chart);
	return true;
}
