/* A trend, as a few tables or as a dashboard. */
#include "reports/formats/view.h"
#include "reports/pages/run/sections.h"
#include "reports/results.h"

#define NIGHTS_SHOWN 14

static const json_t *night_at(const json_t *trend, size_t index)
{
	return json_array_get(doc_get(trend, "nights"), index);
}

static void add_move(struct grid *grid, const json_t *move)
{
	const struct metric *metric = metric_find(doc_text(move, "metric"));

	grid_add(grid, "%s: %s", doc_text(move, "name"), metric->name);
	grid_add(grid, "%s", metric_label(metric, doc_number(move, "before")).text);
	grid_add(grid, "%s", metric_label(metric, doc_number(move, "after")).text);
	grid_add(grid, "%s", gate_change_label(doc_number(move, "change")).text);
	grid_add(grid, "%s", doc_text(move, "verdict"));
}

static void write_moves(FILE *out, const json_t *trend, const struct layout *layout)
{
	CLEANUP(grid_free)
	struct grid steps = grid_with(
		"Cell and metric,Before,After,Change,Verdict,First run,Its kernel,Kernel before");
	CLEANUP(grid_free)
	struct grid drifts = grid_with("Cell and metric,Then,Now,Change,Verdict,Against");
	const json_t *move;
	size_t i;

	json_array_foreach(doc_get(trend, "change_points"), i, move) {
		add_move(&steps, move);
		grid_add(&steps, "%s", text_last_part(doc_text(move, "run")));
		grid_add(&steps, "%s", doc_text(move, "kernel"));
		grid_add(&steps, "%s", doc_text(move, "previous_kernel"));
		words_add(&steps.links, "%s",
		          doc_text(night_at(trend, doc_count(move, "night")), "link"));
	}
	json_array_foreach(doc_get(trend, "drifts"), i, move) {
		add_move(&drifts, move);
		grid_add(&drifts, "%s", doc_text(move, "against"));
	}
	if (grid_rows(&steps) > 1)
		layout->table(out, "Change points", &steps);
	if (grid_rows(&drifts) > 1)
		layout->table(out, "Drift", &drifts);
}

/* Newest first, from `newer` nights back. */
static void write_nights(FILE *out, const json_t *trend, const struct layout *layout, size_t newer,
                         size_t most)
{
	CLEANUP(grid_free) struct grid grid = grid_with("Run,Started,Kernel,Label,Status,Written");
	size_t count = json_array_size(doc_get(trend, "nights"));

	grid.is_text = true;
	grid.is_folded = newer;
	for (size_t back = newer; back < count && back - newer < most; back++) {
		const json_t *night = night_at(trend, count - 1 - back);

		grid_add(&grid, "%s", text_last_part(doc_text(night, "path")));
		grid_add(&grid, "%s", doc_text(night, "started"));
		grid_add(&grid, "%s", doc_text(night, "kernel"));
		grid_add(&grid, "%s", doc_text(night, "label"));
		grid_add(&grid, "%s", doc_text(night, "status"));
		grid_add(&grid, "%s", units_bytes(doc_number(night, "written_bytes")).text);
		words_add(&grid.links, "%s", doc_text(night, "link"));
	}
	if (grid_rows(&grid) > 1)
		layout->table(out, newer ? "Earlier nights" : "Latest nights", &grid);
}

/* The first night of a point. Where there are more nights than points, each stands for several. */
static size_t first_of(const json_t *trend, const struct chart *chart, size_t point)
{
	return point * json_array_size(doc_get(trend, "nights")) / chart->points;
}

static void set_nights(const json_t *trend, struct chart *chart)
{
	chart->points = MIN(json_array_size(doc_get(trend, "nights")), CHART_POINTS_MAX);
	chart->label_every = divide_up(chart->points, 3);
	for (size_t i = 0; i < chart->points; i++) {
		const json_t *night = night_at(trend, first_of(trend, chart, i));

		chart->x[i] = (double)i;
		if (snprintf(chart->x_labels[i].text, sizeof(chart->x_labels[i].text), "%.10s",
		             doc_text(night, "started")) == 0)
			chart->x_labels[i] = units_count((double)first_of(trend, chart, i) + 1);
	}
}

static void draw_series(FILE *out, const json_t *trend, const json_t *series, struct chart *chart)
{
	const struct metric *metric = metric_find(doc_text(series, "metric"));
	auto_free char *title = xasprintf("%s: %s", doc_text(series, "name"), metric->title);
	double *levels, *pinned, *nights;
	const json_t *level;
	size_t l;

	chart_start(chart, title, "night", metric);
	set_nights(trend, chart);
	levels = json_array_size(doc_get(series, "levels")) ? chart_add_series(chart, "level", 3)
	                                                    : NULL;
	pinned = doc_get(series, "baseline") ? chart_add_series(chart, "baseline", 7) : NULL;
	if (pinned)
		chart->series[chart->series_count - 1].dashed = true;
	nights = chart_add_series(chart,
	                          chart->points < json_array_size(doc_get(trend, "nights"))
	                                  ? "median of nights"
	                                  : "each night",
	                          0);
	for (size_t i = 0; i < chart->points; i++) {
		CLEANUP(sample_free) struct sample values = { 0 };

		for (size_t n = first_of(trend, chart, i); n < first_of(trend, chart, i + 1); n++)
			if (json_is_number(json_array_get(doc_get(series, "values"), n)))
				sample_add(&values, json_number_value(json_array_get(
							    doc_get(series, "values"), n)));
		sample_sort(&values);
		nights[i] = sample_median(&values);
		json_array_foreach(doc_get(series, "levels"), l, level)
			if (levels && doc_count(level, "night") < first_of(trend, chart, i + 1))
				levels[i] = doc_number(level, "value");
		if (pinned)
			pinned[i] = doc_number(series, "baseline.before");
	}
	chart_write(out, chart);
}

static void draw_wear(FILE *out, const json_t *trend, struct chart *chart)
{
	double *y, sum = 0;

	*chart = (struct chart){ "What these runs wrote", "night", "so far, to all drives",
		                 units_bytes, .binary = true };
	set_nights(trend, chart);
	y = chart_add_series(chart, "written", 1);
	for (size_t i = 0; i < chart->points; i++) {
		for (size_t n = first_of(trend, chart, i); n < first_of(trend, chart, i + 1); n++)
			sum += fmax(doc_number(night_at(trend, n), "written_bytes"), 0);
		y[i] = sum;
	}
	chart_write(out, chart);
}

/* Those that moved come first, as there may be no room for all. */
static void draw(FILE *out, const json_t *trend)
{
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	const json_t *series;
	size_t i, drawn = 0;

	fputs("<section id=\"series\"><h2>History</h2><div class=\"charts three\">\n", out);
	for (int has_moved = 1; has_moved >= 0; has_moved--)
		json_array_foreach(doc_get(trend, "series"), i, series)
			if ((json_array_size(doc_get(series, "levels")) != 1 ||
			     text_equal(doc_text(series, "baseline.verdict"), "worse")) ==
			            has_moved &&
			    drawn++ < 4 * CHARTED_MAX)
				draw_series(out, trend, series, chart);
	if (!isnan(doc_number(trend, "wear.written_bytes")))
		draw_wear(out, trend, chart);
	fputs("</div></section>\n", out);
}

static char *wear_sentence(const json_t *wear)
{
	char *text;

	if (isnan(doc_number(wear, "written_bytes")))
		return xstrdup("Wear: no run recorded its writes");
	text = xasprintf("Wear: %s was written during these runs",
	                 units_bytes(doc_number(wear, "written_bytes")).text);
	if (doc_get(wear, "endurance_bytes"))
		text_append(&text, ", ", "%s of the drive's rated endurance",
		            units_percent(doc_number(wear, "written_bytes") /
		                          doc_number(wear, "endurance_bytes"))
		                    .text);
	if (doc_count(wear, "nights_unknown"))
		text_append(&text, "; ", "%.0f of them did not record their writes",
		            doc_number(wear, "nights_unknown"));
	return text;
}

static void write_trend(FILE *out, const json_t *trend, const struct layout *layout)
{
	auto_free char *title =
		xasprintf("Trend of %zu nights on %s", json_array_size(doc_get(trend, "nights")),
	                  doc_text(json_array_get(doc_get(trend, "hosts"), 0), ""));
	auto_free char *wear = wear_sentence(doc_get(trend, "wear"));
	auto_json json_t *warnings = json_deep_copy(doc_get(trend, "warnings"));
	auto_json json_t *notes = json_array();
	const json_t *skipped;
	size_t i;

	json_array_foreach(doc_get(trend, "skipped"), i, skipped)
		doc_append_text(warnings, "Skipped %s: %s.",
		                text_last_part(doc_text(skipped, "path")),
		                doc_text(skipped, "problem"));
	if (json_array_size(doc_get(trend, "stopped")) > 1)
		json_array_extend(warnings, doc_get(trend, "stopped"));
	doc_append_text(notes, "%s.", wear);
	layout->open(out, title, doc_text(trend, "finding"), doc_text(trend, "verdict"));
	view_list(out, layout, warnings, true);
	view_list(out, layout, notes, false);
	write_moves(out, trend, layout);
	if (layout->close)
		draw(out, trend);
	write_nights(out, trend, layout, 0, NIGHTS_SHOWN);
	if (layout->close)
		write_nights(out, trend, layout, NIGHTS_SHOWN, SIZE_MAX);
}

const struct view trend_view = { "trend", write_trend };
