#include "reports/pages/trend/page.h"

#include "reports/pages/changes.h"
#include "reports/pages/charts.h"
#include "reports/pages/terms.h"
#include "reports/pages/verdicts.h"

#define NIGHTS_SHOWN 14
#define NIGHTS_IN_ANSWER 5
#define BINS (CHART_POINTS_MAX - NIGHTS_SHOWN)
#define NIGHT_HEADING "Run,Started,Kernel,Label,Verdict,SSD writes"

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

/* A dashboard whose runs have stopped is no longer rebuilt, so it says when it will be stale. */
static void set_expiry(struct document *doc, const struct trend *trend)
{
	const char *started = trend->nights[trend->night_count - 1].result->summary.run.started;

	if (!(trend->overdue_at_s > 0) || trend->dead_count)
		return;
	doc->expiry.time_s = trend->overdue_at_s;
	doc->expiry.notice = document_keep(doc,
	                                   "The next nightly run is overdue: the last began on "
	                                   "%.10s. Check that the runs are still being started.",
	                                   started);
	if ((double)time(NULL) >= trend->overdue_at_s)
		document_text(doc, TEXT_WARNING, "%s", TAKE(doc->expiry.notice));
}

static void write_wear(struct document *doc, const struct wear *wear)
{
	auto_free char *text = NULL;

	if (isnan(wear->written_bytes)) {
		document_text(doc, TEXT_ITEM, "SSD wear: no run recorded its writes.");
		return;
	}
	text = xasprintf("%s was written during these runs", units_bytes(wear->written_bytes).text);
	if (!isnan(wear->endurance_bytes))
		text_append(&text, ", ", "%s of the drive's rated endurance",
		            units_percent(wear->written_bytes / wear->endurance_bytes).text);
	if (wear->nights_unknown)
		text_append(&text, "; ", "%.0f of them did not record their writes",
		            (double)wear->nights_unknown);
	document_text(doc, TEXT_ITEM, "SSD wear: %s.", text);
}

/* Wherever a night is named, the name leads to its report, and a second link to its comparison. */
static void add_night_name(struct table *table, const struct result *night)
{
	struct table_entry *entry = table_add(table, "%s", text_last_part(night->path));

	entry->link = text_copy(night->link);
	entry->also.text = "comparison";
	entry->also.link = text_copy(night->comparison_link);
}

static void add_change_points(struct table *table, const struct trend *trend)
{
	table->text_columns = 4;
	for (size_t i = trend->change_point_count; i-- > 0;) {
		const struct change_point *step = &trend->change_points[i];

		add_night_name(table, trend->nights[step->night].result);
		table_add(table, "%s", step->kernel);
		table_add(table, "%s", step->previous_kernel);
		table_add_move(table, step->cell->name, &step->move);
		if (step->has_recovered)
			table_add(table, "worse, since recovered");
		else
			table_add_change_verdict(table, step->move.verdict);
	}
}

static void write_drifts(struct document *doc, const struct trend *trend)
{
	struct table *table;

	document_section(doc,
	                 &(struct section){ "drift", "Drift over time", .detail = DETAIL_ANSWER });
	table = document_table(
		doc, table_with("Configuration and metric,Then,Now,Change,Verdict,Compared with"));
	for_each(drift, trend->drifts, trend->drift_count) {
		table_add_move(table, drift->cell->name, &drift->move);
		table_add_change_verdict(table, drift->move.verdict);
		table_add(table, "%s", drift_origin_names[drift->against]);
	}
}

static void add_night_verdict(struct table *table, const struct night *night)
{
	const enum grade grade = night->outcome.grade;

	if (night->result->was_worse && grade > GRADE_FAIL)
		table_add_change_verdict(table, CHANGE_WORSE);
	else
		table_add(table, "%s",
		          night->result->summary.corrupt ? "corrupt" : grade_names[grade])
			->tone = verdict_tone(grade_verdict(grade));
}

/* Newest first. */
static void add_nights(struct table *table, const struct night *nights, size_t count)
{
	table->text_columns = table->columns;
	for (size_t i = count; i-- > 0;) {
		const struct run_facts *run = &nights[i].result->summary.run;

		add_night_name(table, nights[i].result);
		table_add(table, "%s", run->started);
		table_add(table, "%s", run->platform.kernel);
		table_add(table, "%s", run->label);
		add_night_verdict(table, &nights[i]);
		table_add(table, "%s", units_bytes(run->written_bytes).text);
	}
	table_drop_silent_columns(table);
}

static bool is_binned(const struct trend *trend)
{
	return trend->night_count > CHART_POINTS_MAX;
}

/* The first night of a point. The latest nights always have one each, and the rest share theirs. */
static size_t first_of(const struct trend *trend, size_t point)
{
	if (!is_binned(trend))
		return point;
	if (point >= BINS)
		return trend->night_count - (CHART_POINTS_MAX - point);
	return point * (trend->night_count - NIGHTS_SHOWN) / BINS;
}

static struct label date_of(const struct trend *trend, size_t night)
{
	const char *started = trend->nights[night].result->summary.run.started;
	struct label label = units_count((double)night + 1);

	if (*started)
		snprintf(label.text, sizeof(label.text), "%.10s", started);
	return label;
}

static void add_tick(const struct trend *trend, struct chart *chart, size_t point)
{
	chart->ticks[chart->tick_count++] =
		(struct chart_tick){ chart->x[point], date_of(trend, first_of(trend, point)) };
}

/* The bins take the left half, and the single nights the right. */
static void set_nights(struct document *doc, const struct trend *trend, struct chart *chart)
{
	chart->points = MIN(trend->night_count, CHART_POINTS_MAX);
	chart->label_every = 1;
	for (size_t i = 0; i < chart->points; i++) {
		size_t first = first_of(trend, i), last = first_of(trend, i + 1) - 1;

		chart->x[i] = is_binned(trend) && i > BINS
		                      ? BINS + (double)(i - BINS) * BINS / (NIGHTS_SHOWN - 1)
		                      : (double)i;
		snprintf(chart->x_labels[i].text, sizeof(struct label), "%.10s%s%.32s",
		         date_of(trend, first).text, last > first ? " to " : ", ",
		         last > first ? date_of(trend, last).text
		                      : text_last_part(trend->nights[first].result->path));
		doc_clean_text(chart->x_labels[i].text);
	}
	add_tick(trend, chart, 0);
	if (chart->points > 2)
		add_tick(trend, chart, is_binned(trend) ? BINS : chart->points / 2);
	if (chart->points > 1)
		add_tick(trend, chart, chart->points - 1);
	if (!is_binned(trend))
		return;
	chart->shade_from = BINS;
	chart->shade_to = chart->x[chart->points - 1];
	chart->x_title = document_keep(doc, "night (older ones as medians, then the latest %d)",
	                               NIGHTS_SHOWN);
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
	set_nights(doc, trend, &chart);
	if (series->level_count) {
		y = chart_add_series(&chart, "typical level", 3);
		for (size_t i = 0; i < chart.points; i++)
			for_each(level, series->levels, series->level_count)
				if (level->night < first_of(trend, i + 1))
					y[i] = level->value;
	}
	if (series->has_baseline) {
		y = chart_add_series(&chart, "baseline", 7);
		chart.series[chart.series_count - 1].dashed = true;
		for (size_t i = 0; i < chart.points; i++)
			y[i] = series->baseline.move.before;
	}
	y = chart_add_series(&chart, "measured", 0);
	chart.series[chart.series_count - 1].dotted = NIGHTS_SHOWN;
	for (size_t i = 0; i < chart.points; i++)
		y[i] = median_between(series, first_of(trend, i), first_of(trend, i + 1));
	document_chart(doc, &chart);
}

static void draw_wear(struct document *doc, const struct trend *trend)
{
	struct chart chart = { "SSD writes by these runs", "night", "running total, all drives",
		               units_bytes, .binary = true };
	double *y = chart_add_series(&chart, "written", 1), sum = 0;

	set_nights(doc, trend, &chart);
	for (size_t i = 0, night = 0; i < chart.points; i++) {
		for (; night < first_of(trend, i + 1); night++)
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

static const struct series *furthest_from_baseline(const struct trend *trend)
{
	const struct series *furthest = trend->series;

	for_each(series, trend->series, trend->series_count)
		if (series->has_baseline &&
		    (!furthest->has_baseline ||
		     move_size(&series->baseline.move) > move_size(&furthest->baseline.move)))
			furthest = series;
	return furthest;
}

/* The one that the headline is about, or else the one that has moved most; or NULL. */
static const struct series *leading_series(const struct trend *trend)
{
	const struct change_point *step = trend_leads_with_drift(trend) ? NULL : trend->worse_step ?: trend->recovered_step;
	const struct drift *drift = trend->worse_drift;

	for_each(series, trend->series, step || drift ? trend->series_count : 0)
		if (series->cell == (step ? step->cell : drift->cell) &&
		    series->metric == (step ? step->move : drift->move).metric)
			return series;
	return trend->series_count ? furthest_from_baseline(trend) : NULL;
}

/* The change points, latest first; or the latest nights, if there are none. */
static void write_answer(struct document *doc, const struct trend *trend)
{
	const size_t latest = MIN(trend->night_count, NIGHTS_IN_ANSWER);

	if (trend->worse_step && trend->nights[trend->worse_step->night].result->link)
		*APPEND(doc->links, doc->link_count) =
			(struct named_link){ text_last_part(trend->worse_step->run),
			                     trend->nights[trend->worse_step->night].result->link };
	document_section(doc, &(struct section){ "answer", .detail = DETAIL_ANSWER });
	if (leading_series(trend))
		draw_series(doc, trend, leading_series(trend));
	if (trend->change_point_count)
		add_change_points(
			document_table(
				doc,
				table_with(
					"First changed run,Its kernel,Kernel before,Configuration "
					"and metric,Before,After,Change,Verdict")),
			trend);
	else
		add_nights(document_table(doc, table_with(NIGHT_HEADING)),
		           trend->nights + trend->night_count - latest, latest);
}

void trend_page(struct document *doc, const struct trend *trend)
{
	size_t latest = MIN(trend->night_count, NIGHTS_SHOWN),
	       earlier = trend->night_count - latest;

	doc->title = document_keep(doc, "Trend of %zu nights on %s", trend->night_count,
	                           trend->hosts.items[0]);
	doc->headline = trend->finding;
	doc->verdict = verdict_tone(trend->verdict);

	write_answer(doc, trend);
	document_section(doc, &(struct section){ "warnings", .detail = DETAIL_ANSWER });
	set_expiry(doc, trend);
	write_warnings(doc, trend);
	write_wear(doc, &trend->wear);
	write_drifts(doc, trend);
	draw(doc, trend);
	add_nights(document_titled_table(doc, "Latest nights", NIGHT_HEADING),
	           trend->nights + earlier, latest);
	add_nights(document_folded_table(doc, "Earlier nights", NIGHT_HEADING), trend->nights,
	           earlier);
	terms_explain(doc);
}
