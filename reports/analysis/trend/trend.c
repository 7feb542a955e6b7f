#include "reports/analysis/trend/trend.h"

#include "reports/analysis/trend/steps.h"

#define RECENT_NIGHTS 10

/* One metric of one cell, in the nights that ran one workload. */
struct series {
	const struct gate *gate;
	const struct metric *metric;
	json_t *doc;
	const json_t *nights;
	struct sample values; /* in order of time; logarithms, if none is 0, as noise is a share */
	size_t *night_of;
	bool is_logarithmic;
};

static void series_free(struct series *series)
{
	sample_free(&series->values);
	free(series->night_of);
}

static double plain(const struct series *series, double value)
{
	return series->is_logarithmic ? exp(value) : value;
}

static double mean_between(const double *values, size_t start, size_t end)
{
	return stats_estimate(&(struct sample){ (double *)values + start, end - start }).mean;
}

static bool is_like(const json_t *run, const json_t *cell, const json_t *model_run,
                    const json_t *model)
{
	return summary_cell_valid(cell) &&
	       text_equal(doc_text(cell, "workload_id"), doc_text(model, "workload_id")) &&
	       doc_flag(run, "platform.emulated") == doc_flag(model_run, "platform.emulated");
}

/* Whether a move from one level to another matters. If so, it is described in `into`. */
static bool describe_move(const struct series *series, double before, double after, json_t *into)
{
	const char *verdict = gate_verdict(series->metric, after - before, after - before,
	                                   gate_margin(series->gate, series->metric, before));

	json_object_update_missing(into, doc_get(series->doc, "about"));
	doc_set_number(into, "before", before);
	doc_set_number(into, "after", after);
	doc_set_number(into, "change", (after - before) / fabs(before));
	doc_set_text(into, "verdict", "%s", verdict);
	return !text_equal(verdict, "same");
}

static void add_change_points(json_t *trend, const struct series *series, const struct steps *steps)
{
	json_t *levels = doc_array(series->doc, "levels");
	double previous = NAN;

	for (size_t i = 0; i <= steps->count && steps->cleaned && steps->slope == 0; i++) {
		size_t start = i ? steps->starts[i - 1] : 0,
		       end = i < steps->count ? steps->starts[i] : series->values.count;
		double level = plain(series, mean_between(steps->cleaned, start, end));
		const json_t *night = json_array_get(series->nights, series->night_of[start]);
		auto_json json_t *point = json_object();

		json_array_append_new(levels, json_pack("{sIso}", "night",
		                                        (json_int_t)series->night_of[start],
		                                        "value", doc_new_number(level)));
		if (i && describe_move(series, previous, level, point)) {
			const json_t *last_good =
				json_array_get(series->nights, series->night_of[start - 1]);

			doc_set_count(point, "night", series->night_of[start]);
			json_object_set(point, "run", doc_get(night, "path"));
			json_object_set(point, "kernel", doc_get(night, "kernel"));
			json_object_set(point, "previous_run", doc_get(last_good, "path"));
			json_object_set(point, "previous_kernel", doc_get(last_good, "kernel"));
			json_array_append(doc_get(trend, "change_points"), point);
		}
		previous = level;
	}
}

static void add_slope(json_t *trend, const struct series *series, const struct steps *steps)
{
	double middle = mean_between(steps->cleaned, 0, series->values.count),
	       half = steps->slope * (double)(series->values.count - 1) / 2;
	auto_json json_t *drift = json_pack("{ss}", "against", "first night");

	if (describe_move(series, plain(series, middle - half), plain(series, middle + half),
	                  drift))
		json_array_append(doc_get(trend, "drifts"), drift);
}

/* The baseline's runs are taken to be as noisy as the nights are. */
static void add_drift(json_t *trend, const struct series *series, const struct steps *steps,
                      const struct sample *pinned, double alpha)
{
	size_t count = series->values.count,
	       start = MAX(count - MIN(count, RECENT_NIGHTS),
	                   steps->count ? steps->starts[steps->count - 1] : 0);
	double base = 0, recent = mean_between(steps->cleaned, start, count), half, before, low,
	       high;
	auto_json json_t *drift = json_pack("{ss}", "against", "baseline");

	for (size_t i = 0; i < pinned->count; i++)
		base += (series->is_logarithmic ? log(pinned->values[i]) : pinned->values[i]) /
		        (double)pinned->count;
	half = stats_half_width(
		(struct estimate){ 0,
	                           steps->noise.variance * (1 / (double)(count - start) +
	                                                    1 / (double)pinned->count),
	                           steps->noise.freedom },
		alpha);
	before = plain(series, base);
	low = plain(series, recent - half) - before;
	high = plain(series, recent + half) - before;
	describe_move(series, before, plain(series, recent), drift);
	doc_set_number(drift, "low", low / fabs(before));
	doc_set_number(drift, "high", high / fabs(before));
	doc_set_text(drift, "verdict", "%s",
	             gate_verdict(series->metric, low, high,
	                          gate_margin(series->gate, series->metric, before)));
	json_object_set(series->doc, "baseline", drift);
	if (text_equal(doc_text(drift, "verdict"), "worse") ||
	    text_equal(doc_text(drift, "verdict"), "better"))
		json_array_append(doc_get(trend, "drifts"), drift);
}

static size_t count_like(json_t *runs, const char *key, json_t *model_run)
{
	const json_t *model = results_find_cell(model_run, key, true);
	size_t i, count = 0;
	json_t *run;

	json_array_foreach(runs, i, run)
		count += summary_cell_valid(model) &&
		         is_like(run, results_find_cell(run, key, true), model_run, model);
	return count;
}

/* The baseline's workload; else the latest with enough nights, so that one odd night hides nothing.
 */
static json_t *choose_model(json_t *runs, json_t *baseline, const char *key, size_t latest)
{
	if (json_array_size(baseline) && count_like(runs, key, json_array_get(baseline, 0)))
		return json_array_get(baseline, 0);
	for (size_t i = latest + 1; i-- > 0;)
		if (count_like(runs, key, json_array_get(runs, i)) >= STEPS_POINTS_MIN)
			return json_array_get(runs, i);
	return json_array_get(runs, latest);
}

/* A cell that has stopped working has no figure to get worse. */
static void note_if_stopped(json_t *trend, const struct series *series, bool is_expected)
{
	size_t next = series->values.count ? series->night_of[series->values.count - 1] + 1 : 0;

	if (next < json_array_size(series->nights))
		doc_append_text(
			doc_get(trend, is_expected ? "stopped" : "warnings"),
			"%s of %s has had no figure since %s.", series->metric->name,
			doc_text(series->doc, "about.name"),
			text_last_part(doc_text(json_array_get(series->nights, next), "path")));
}

static void follow(json_t *trend, json_t *doc, json_t *runs, json_t *baseline,
                   const struct gate *gate, double alpha)
{
	const struct metric *metric = metric_find(doc_text(doc, "about.metric"));
	CLEANUP(series_free)
	struct series series = { gate,
		                 metric,
		                 doc,
		                 doc_get(trend, "nights"),
		                 .is_logarithmic = true,
		                 .night_of = xcalloc(json_array_size(runs), sizeof(size_t)) };
	json_t *model_run =
		choose_model(runs, baseline, doc_text(doc, "key"), doc_count(doc, "model"));
	const json_t *model = results_find_cell(model_run, doc_text(doc, "key"), true);
	CLEANUP(sample_free) struct sample pinned = { 0 };
	CLEANUP(steps_free) struct steps steps = { 0 };
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run) {
		const json_t *cell = results_find_cell(run, doc_text(doc, "key"), true);
		double value = is_like(run, cell, model_run, model)
		                       ? summary_median(cell, metric->name)
		                       : NAN;

		json_array_append_new(doc_array(doc, "values"), doc_new_number(value));
		if (summary_cell_valid(cell) && !is_like(run, cell, model_run, model))
			doc_append_text(doc_get(trend, "warnings"),
			                "Some nights ran another workload as %s, and are left out "
			                "of its figures.",
			                doc_text(doc, "about.name"));
		if (isnan(value))
			continue;
		series.night_of[series.values.count] = i;
		sample_add(&series.values, value);
		series.is_logarithmic &= value > 0;
	}
	json_array_foreach(baseline, i, run) {
		const json_t *cell = results_find_cell(run, doc_text(doc, "key"), true);

		if (is_like(run, cell, model_run, model) &&
		    !isnan(summary_median(cell, metric->name))) {
			sample_add(&pinned, summary_median(cell, metric->name));
			series.is_logarithmic &= summary_median(cell, metric->name) > 0;
		}
	}
	note_if_stopped(trend, &series,
	                pinned.count ||
	                        results_find_cell(json_array_get(runs, json_array_size(runs) - 1),
	                                          doc_text(doc, "key"), true));
	for (i = 0; series.is_logarithmic && i < series.values.count; i++)
		series.values.values[i] = log(series.values.values[i]);
	steps = steps_find(series.values.values, series.values.count, alpha);
	add_change_points(trend, &series, &steps);
	if (steps.slope != 0)
		add_slope(trend, &series, &steps);
	if (pinned.count && steps.cleaned)
		add_drift(trend, &series, &steps, &pinned, alpha);
	else if (baseline && !pinned.count)
		doc_append_text(doc_get(trend, "warnings"), "The baseline has nothing like %s.",
		                doc_text(doc, "about.name"));
	doc_set_flag(trend, "has_enough_nights",
	             doc_flag(trend, "has_enough_nights") || steps.cleaned);
	json_object_update(doc, doc_get(doc, "about"));
	json_object_del(doc, "about");
	json_object_del(doc, "model");
	json_object_del(doc, "key");
}

/* A series for each gated metric of each cell that any night has. */
static void list_series(json_t *trend, json_t *runs, const struct gate *gate)
{
	auto_json json_t *known = json_object();
	json_t *cell;
	size_t c;

	for (size_t i = json_array_size(runs); i-- > 0;) {
		json_array_foreach(doc_get(json_array_get(runs, i), "cells"), c, cell) {
			auto_free char *key = results_cell_key(cell, true);
			json_t *seen = doc_object(known, key);

			for (size_t m = 0; m < gate->metrics.count; m++) {
				const struct metric *metric = metric_find(gate->metrics.items[m]);
				auto_free char *name = NULL;
				json_t *doc;

				if (doc_flag(seen, metric->name) ||
				    !gate_covers(gate, json_array_get(runs, i), cell, metric))
					continue;
				doc_set_flag(seen, metric->name, true);
				name = results_cell_name(cell);
				doc = doc_append_object(trend, "series");
				doc_set_text(doc, "key", "%s", key);
				doc_set_count(doc, "model", i);
				json_object_set_new(doc, "about",
				                    json_pack("{sssO?sO?sO?ss}", "name", name,
				                              "workload", doc_get(cell, "workload"),
				                              "policy", doc_get(cell, "policy"),
				                              "params", doc_get(cell, "params"),
				                              "metric", metric->name));
			}
		}
	}
}

static void add_night(json_t *trend, const json_t *run)
{
	json_t *night = doc_append_object(trend, "nights"), *wear = doc_object(trend, "wear");
	double written = doc_number(run, "written_bytes"),
	       endurance = doc_number(run, "tiers.ssd_endurance_bytes");

	json_object_set(night, "path", doc_get(run, "path"));
	json_object_set(night, "link", doc_get(run, "link"));
	doc_set_text(night, "started", "%s", doc_text(run, "started"));
	doc_set_text(night, "kernel", "%s", doc_text(run, "platform.kernel"));
	doc_set_text(night, "label", "%s", doc_text(run, "label"));
	doc_set_text(night, "status", "%s",
	             doc_flag(run, "corrupt") ? "corrupt" : doc_text(run, "status"));
	doc_set_number(night, "written_bytes", written);
	if (doc_flag(run, "corrupt"))
		doc_append_text(doc_get(trend, "warnings"), "Data was corrupted in %s.",
		                text_last_part(doc_text(run, "path")));
	doc_add_count(wear, "nights_unknown", !(written >= 0));
	if (written >= 0 || !doc_get(wear, "written_bytes"))
		doc_set_number(wear, "written_bytes",
		               fmax(doc_number(wear, "written_bytes"), 0) + written);
	if (endurance > 0)
		doc_set_number(
			wear, "endurance_bytes",
			endurance * fmax((double)json_array_size(doc_get(run, "tiers.drives")), 1));
	doc_append_text(doc_array(trend, "hosts"), "%s", doc_text(run, "platform.hostname"));
}

static const json_t *latest_worse(const json_t *moves)
{
	const json_t *found = NULL, *move;
	size_t i;

	json_array_foreach(moves, i, move)
		if (text_equal(doc_text(move, "verdict"), "worse") &&
		    (!found || doc_count(move, "night") > doc_count(found, "night")))
			found = move;
	return found;
}

static void conclude(json_t *trend)
{
	const json_t *step = latest_worse(doc_get(trend, "change_points")),
		     *drift = latest_worse(doc_get(trend, "drifts")), *item;
	size_t nights = json_array_size(doc_get(trend, "nights")), i;

	doc_set_flag(trend, "worse_than_baseline", false);
	json_array_foreach(doc_get(trend, "series"), i, item)
		if (text_equal(doc_text(item, "baseline.verdict"), "worse"))
			doc_set_flag(trend, "worse_than_baseline", true);
	doc_set_text(trend, "verdict", "%s",
	             doc_flag(trend, "worse_than_baseline") ? "fail"
	             : step || drift                        ? "warn"
	             : doc_flag(trend, "has_enough_nights") ? "pass"
	                                                    : "not-judged");
	if (step)
		doc_set_text(trend, "finding",
		             "%s of %s got worse (%s). The first bad run is %s, on Linux %s.",
		             doc_text(step, "metric"), doc_text(step, "name"),
		             gate_change_label(doc_number(step, "change")).text,
		             text_last_part(doc_text(step, "run")), doc_text(step, "kernel"));
	else if (drift)
		doc_set_text(trend, "finding",
		             "%s of %s has drifted for the worse: %s against the %s.",
		             doc_text(drift, "metric"), doc_text(drift, "name"),
		             gate_change_label(doc_number(drift, "change")).text,
		             doc_text(drift, "against"));
	else if (doc_flag(trend, "has_enough_nights"))
		doc_set_text(trend, "finding", "No change for the worse was found in %zu nights.",
		             nights);
	else
		doc_set_text(trend, "finding",
		             "Too soon to tell: a trend needs %d nights with the same workload and "
		             "a gated metric.",
		             STEPS_POINTS_MIN);
	json_object_del(trend, "has_enough_nights");
	if (json_array_size(doc_get(trend, "stopped"))) {
		doc_set_text(trend, "verdict", "fail");
		doc_set_text(trend, "finding", "%s Apart from that: %s",
		             doc_text(json_array_get(doc_get(trend, "stopped"), 0), ""),
		             doc_text(trend, "finding"));
	}
	if (json_array_size(doc_get(trend, "hosts")) > 1)
		doc_append_text(doc_get(trend, "warnings"),
		                "The nights are from several hosts, whose differences will look "
		                "like changes.");
}

json_t *trend_build(json_t *results, json_t *baseline, const struct gate *gate)
{
	json_t *trend = json_pack("{sisnsns[]s[]s[]s[]s[]s[]}", "format", 1, "verdict", "finding",
	                          "warnings", "skipped", "change_points", "drifts", "nights",
	                          "series"),
	       *item;
	auto_json json_t *runs = json_array();
	size_t i;

	results_sort(results);
	json_array_foreach(results, i, item) {
		json_array_append(doc_get(item, "problem") ? doc_get(trend, "skipped") : runs,
		                  item);
		if (!doc_get(item, "problem"))
			add_night(trend, item);
	}
	doc_array(trend, "stopped");
	if (doc_flag(json_array_get(runs, json_array_size(runs) - 1), "corrupt"))
		doc_append_text(doc_get(trend, "stopped"), "The latest night had corrupt data.");
	list_series(trend, runs, gate);
	json_array_foreach(doc_get(trend, "series"), i, item)
		follow(trend, item, runs, baseline, gate,
		       GATE_ALPHA / (double)json_array_size(doc_get(trend, "series")));
	conclude(trend);
	return trend;
}
