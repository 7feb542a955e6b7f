#include "reports/pages/trend/page.h"

#include "reports/pages/changes.h"
#include "reports/pages/charts.h"
#include "reports/pages/verdicts.h"

#define NIGHTS_SHOWN 14
#define NIGHT_HEADING "Run,Started,Kernel,Label,Status,Written"

static void write_warnings(struct document *doc, const struct trend *trend)
{
	document_list(doc, TEXT_WARNING, &trend->warnings);
	for_each(skipped, trend->skipped, trend->skipped_count)
		document_text(doc, TEXT_WARNING, "Skipped %s: %s.",
		              text_last_part(skipped->result->path), skipped->result->problem);
	/* The headline has the first of these. */
	if (trend->stopped.count > 1)
		document_list(doc, TEXT_WARNING, &trend->stopped);
}

static void write_wear(struct document *doc, const struct wear *wear)
{
	auto_free char *text = NULL;

	if (isnan(wear->written_bytes)) {
		document_text(doc, TEXT_ITEM, "Wear: no run recorded its writes.");
		return;
	}
	text = xasprintf("%s was written during these runs", units_bytes(wear->written_bytes).text);
	if (!isnan(wear->endurance_bytes))
		text_append(&text, ", ", "%s of the drive's rated endurance",
		            units_percent(wear->written_bytes / wear->endurance_bytes).text);
	if (wear->nights_unknown)
		text_append(&text, "; ", "%.0f of them did not record their writes",
		            (double)wear->nights_unknown);
	document_text(doc, TEXT_ITEM, "Wear: %s.", text);
}

static void write_moves(struct document *doc, const struct trend *trend)
{
	struct table *table = document_titled_table(
		doc, "Change points",
		"Cell and metric,Before,After,Change,Verdict,First run,Its kernel,Kernel before");

	for_each(step, trend->change_points, trend->change_point_count) {
		table_add_move(table, step->cell->name, &step->move);
		table_add_change_verdict(table, step->move.verdict);
		table_add(table, "%s", text_last_part(step->run));
		table_add(table, "%s", step->kernel);
		table_add(table, "%s", step->previous_kernel);
		table_link_row(table, trend->nights[step->night].result->link);
	}
	table = document_titled_table(doc, "Drift",
	                              "Cell and metric,Then,Now,Change,Verdict,Against");
	for_each(drift, trend->drifts, trend->drift_count) {
		table_add_move(table, drift->cell->name, &drift->move);
		table_add_change_verdict(table, drift->move.verdict);
		table_add(table, "%s", drift_origin_names[drift->against]);
	}
}

/* Newest first. */
static void add_nights(struct table *table, const struct night *nights, size_t count)
{
	table->text_columns = table->columns;
	for (size_t i = count; i-- > 0;) {
		const struct run_facts *run = &nights[i].result->summary.run;

		table_add(table, "%s", text_last_part(nights[i].result->path));
		table_add(table, "%s", run->started);
		table_add(table, "%s", run->platform.kernel);
		table_add(table, "%s", run->label);
		table_add(table, "%s", nights[i].status);
		table_add(table, "%s", units_bytes(run->written_bytes).text);
		table_link_row(table, nights[i].result->link);
	}
}

/* The first night of a point. Where there are more nights than points, each stands for several. */
static size_t first_of(const struct trend *trend, const struct chart *chart, size_t point)
{
	return point * trend->night_count / chart->points;
}

static void set_nights(const struct trend *trend, struct chart *chart)
{
	chart->points = MIN(trend->night_count, CHART_POINTS_MAX);
	chart->label_every = divide_up(chart->points, 3);
	for (size_t i = 0; i < chart->points; i++) {
		size_t night = first_of(trend, chart, i);
		const char *started = trend->nights[night].result->summary.run.started;
		struct label *label = &chart->x_labels[i];

		chart->x[i] = (double)i;
		if (*started)
			snprintf(label->text, sizeof(label->text), "%.10s", started);
		else
			*label = units_count((double)night + 1);
	}
}

static double median_between(const struct series *series, size_t start, size_t end)
{
	auto_sample struct sample values = { 0 };

	for_each(value, series->values.items + start, end - start)
		if (!isnan(*value))
			sample_add(&values, *value);
	sample_sort(&values);
	return sample_median(&values);
}

static void draw_series(struct document *doc, const struct trend *trend,
                        const struct series *series)
{
	struct chart chart;
	double *y;

	chart_start(&chart, document_keep(doc, "%s: %s", series->cell->name, series->metric->title),
	            "night", series->metric);
	set_nights(trend, &chart);
	if (series->level_count) {
		y = chart_add_series(&chart, "level", 3);
		for (size_t i = 0; i < chart.points; i++)
			for_each(level, series->levels, series->level_count)
				if (level->night < first_of(trend, &chart, i + 1))
					y[i] = level->value;
	}
	if (series->has_baseline) {
		y = chart_add_series(&chart, "baseline", 7);
		chart.series[chart.series_count - 1].dashed = true;
		for (size_t i = 0; i < chart.points; i++)
			y[i] = series->baseline.move.before;
	}
	y = chart_add_series(
		&chart, chart.points < trend->night_count ? "median of nights" : "each night", 0);
	for (size_t i = 0; i < chart.points; i++)
		y[i] = median_between(series, first_of(trend, &chart, i),
		                      first_of(trend, &chart, i + 1));
	document_chart(doc, &chart);
}

static void draw_wear(struct document *doc, const struct trend *trend)
{
	struct chart chart = { "What these runs wrote", "night", "so far, to all drives",
		               units_bytes, .binary = true };
	double *y = chart_add_series(&chart, "written", 1), sum = 0;

	set_nights(trend, &chart);
	for (size_t i = 0, night = 0; i < chart.points; i++) {
		for (; night < first_of(trend, &chart, i + 1); night++)
			sum += fmax(trend->nights[night].result->summary.run.written_bytes, 0);
		y[i] = sum;
	}
	document_chart(doc, &chart);
}

static bool has_moved(const struct series *series)
{
	return series->level_count != 1 || series->baseline.move.verdict == CHANGE_WORSE;
}

/* Those that moved come first, as there may be no room for all. */
static void draw(struct document *doc, const struct trend *trend)
{
	size_t drawn = 0;

	document_section(doc, &(struct section){ "series", "History" });
	for (int of_moved = 1; of_moved >= 0; of_moved--)
		for_each(series, trend->series, trend->series_count)
			if (has_moved(series) == of_moved && drawn++ < 4 * CHARTED_MAX)
				draw_series(doc, trend, series);
	if (!isnan(trend->wear.written_bytes))
		draw_wear(doc, trend);
}

void trend_page(struct document *doc, const struct trend *trend)
{
	size_t latest = MIN(trend->night_count, NIGHTS_SHOWN),
	       earlier = trend->night_count - latest;

	doc->title = document_keep(doc, "Trend of %zu nights on %s", trend->night_count,
	                           trend->hosts.items[0]);
	doc->headline = trend->finding;
	doc->verdict = verdict_tone(trend->verdict);

	write_warnings(doc, trend);
	write_wear(doc, &trend->wear);
	write_moves(doc, trend);
	draw(doc, trend);
	add_nights(document_titled_table(doc, "Latest nights", NIGHT_HEADING),
	           trend->nights + earlier, latest);
	add_nights(document_folded_table(doc, "Earlier nights", NIGHT_HEADING), trend->nights,
	           earlier);
}
