#include "reports/analysis/compare/compare.h"

static const char *const side_names[SIDES] = { "before", "after" };

/* A cell of the baseline, from the first run in which it is valid. */
struct subject {
	const char *key;
	const json_t *run, *cell;
};

static json_t *cell_in(const struct compare_request *request, json_t *run, const char *key)
{
	return results_find_cell(run, key, !request->of_policies);
}

/* Demotion that has stopped working writes less, and would pass for an improvement. */
static bool has_stopped_acting(const json_t *before, const json_t *after)
{
	return doc_flag(before, "acted") && json_is_false(doc_get(after, "acted")) &&
	       json_object_size(doc_get(before, "knobs")) +
	               json_object_size(doc_get(before, "controllers")) &&
	       json_equal(doc_get(before, "knobs"), doc_get(after, "knobs"));
}

/* Why a run's cell cannot stand beside the baseline's, or NULL. The caller frees it. */
static char *cell_obstacle(const struct compare_request *request, const struct subject *subject,
                           int side, json_t *run)
{
	const json_t *cell = cell_in(request, run, subject->key);

	if (side == BEFORE && !summary_cell_valid(cell))
		return NULL;
	if (doc_flag(run, "platform.emulated") != doc_flag(subject->run, "platform.emulated"))
		return xstrdup("one run is emulated and the other native");
	if (!cell)
		return xstrdup("the cell has gone missing");
	if (!summary_cell_valid(cell))
		return xasprintf("the cell is now %s: %s", doc_text(cell, "status"),
		                 doc_text(cell, "reason"));
	if (!text_equal(doc_text(cell, "workload_id"), doc_text(subject->cell, "workload_id")))
		return xasprintf("the workloads of %s and %s are not alike; use one profile, and "
		                 "'run --like' for the same sizes",
		                 doc_text(subject->run, "path"), doc_text(run, "path"));
	if (side == AFTER && !request->of_policies && has_stopped_acting(subject->cell, cell))
		return xstrdup("its policy acted before, and with the same knobs now does nothing");
	return NULL;
}

static char *metric_obstacle(const struct compare_request *request, const struct subject *subject,
                             json_t *run, const struct metric *metric)
{
	const json_t *entry = summary_metric(cell_in(request, run, subject->key), metric->name);

	if (isnan(doc_number(entry, "median")))
		return xasprintf("it has gone missing%s%s", doc_get(entry, "reason") ? ": " : "",
		                 doc_text(entry, "reason"));
	if (doc_flag(entry, "lower_bound") !=
	    doc_flag(summary_metric(subject->cell, metric->name), "lower_bound"))
		return xstrdup("it is only a lower bound on one side");
	return NULL;
}

static json_t *add_entry(json_t *comparison, const struct compare_request *request,
                         const struct subject *subject, const struct metric *metric)
{
	json_t *entry = doc_append_object(comparison, "comparisons");
	auto_free char *name = results_cell_name(subject->cell);

	if (request->of_policies)
		doc_set_text(entry, "name", "%s%s", request->names[AFTER],
		             text_after(name, request->names[BEFORE]) ?: "");
	else
		doc_set_text(entry, "name", "%s", name);
	json_object_set(entry, "workload", doc_get(subject->cell, "workload"));
	doc_set_text(entry, "policy", "%s",
	             request->of_policies ? request->names[AFTER]
	                                  : doc_text(subject->cell, "policy"));
	json_object_set(entry, "params", doc_get(subject->cell, "params"));
	doc_set_text(entry, "metric", "%s", metric->name);
	doc_set_text(entry, "unit", "%s", metric_unit_name(metric));
	doc_set_flag(entry, "gated",
	             gate_covers(request->gate, subject->run, subject->cell, metric));
	json_object_update_new(entry,
	                       json_pack("{snsnsnsnsnsnss}", "before", "after", "delta", "change",
	                                 "low", "high", "verdict", "not-comparable"));
	return entry;
}

static void add_samples(json_t *entry, const struct compare_request *request, const char *key,
                        const struct metric *metric)
{
	json_t *run;
	size_t i;

	for (int side = 0; side < SIDES; side++) {
		json_array_foreach(request->runs[side], i, run) {
			const json_t *cell = cell_in(request, run, key),
				     *own = summary_metric(cell, metric->name);

			if (!summary_cell_valid(cell))
				continue;
			json_array_extend(doc_array(doc_object(entry, "values"), side_names[side]),
			                  doc_get(own, "values"));
			if (request->keeps_histograms && doc_get(own, "histogram"))
				json_array_extend(doc_array(doc_object(doc_object(entry, "tails"),
				                                       side_names[side]),
				                            "histogram"),
				                  doc_get(own, "histogram"));
		}
	}
}

static void judge(json_t *entry, const struct compare_request *request,
                  const struct subject *subject, const struct metric *metric, double alpha)
{
	struct change change = compare_measure(request, subject->key, metric, alpha);
	double base = fabs(change.means[BEFORE]),
	       delta = change.means[AFTER] - change.means[BEFORE];
	double low = compare_bound(&change, alpha, -1), high = compare_bound(&change, alpha, 1),
	       margin = gate_margin(request->gate, metric, base);
	const char *verdict = gate_verdict(metric, low, high, margin);

	doc_set_flag(entry, "geometric", change.is_logarithmic);
	doc_set_number(entry, "before", change.means[BEFORE]);
	doc_set_number(entry, "after", change.means[AFTER]);
	doc_set_number(entry, "delta", delta);
	doc_set_number(entry, "change", delta / base);
	doc_set_number(entry, "low", low / base);
	doc_set_number(entry, "high", high / base);
	if (gate_is_emulated(subject->run, metric)) {
		doc_set_text(entry, "reason", "the time is emulated");
		return;
	}
	doc_set_flag(entry, "moved", low > margin || high < -margin);
	if (metric->better == BETTER_NEITHER && doc_flag(entry, "moved"))
		doc_set_text(entry, "reason", "it moved, but is better neither high nor low");
	else
		doc_set_text(entry, "verdict", "%s", verdict);
	if (!doc_flag(entry, "gated"))
		return;
	doc_set_flag(entry, "uses_history", change.uses_history);
	doc_set_flag(entry, "history_suffices", change.history_suffices);
	doc_set_flag(entry, "few_runs", change.has_few_runs);
	add_samples(entry, request, subject->key, metric);
	if (text_equal(verdict, "inconclusive")) {
		auto_free char *key = xasprintf("%s_needed", change.unit);

		doc_set_number(entry, key, compare_needed(&change, alpha, margin));
		if (isnan(low))
			doc_set_text(entry, "reason",
			             "one trial says nothing of the noise; run at least 5");
	}
}

static void compare_cell(json_t *comparison, const struct compare_request *request,
                         const struct subject *subject, double alpha)
{
	auto_free char *obstacle = NULL;
	json_t *run;
	size_t i;

	for (int side = 0; side < SIDES; side++)
		json_array_foreach(request->runs[side], i, run)
			obstacle = obstacle ?: cell_obstacle(request, subject, side, run);
	if (obstacle) {
		auto_free char *name = results_cell_name(subject->cell);

		doc_append_text(doc_array(comparison, "missing"), "%s: %s", name, obstacle);
	}
	for_each_metric(metric) {
		auto_free char *gap = NULL;
		json_t *entry;

		if (isnan(summary_median(subject->cell, metric->name)))
			continue;
		entry = add_entry(comparison, request, subject, metric);
		json_array_foreach(request->runs[AFTER], i, run)
			gap = gap || obstacle ? gap
			                      : metric_obstacle(request, subject, run, metric);
		if (gap && doc_flag(entry, "gated"))
			doc_append_text(doc_array(comparison, "missing"), "%s of %s: %s",
			                metric->name, doc_text(entry, "name"), gap);
		if (gap || obstacle)
			doc_set_text(entry, "reason", "%s", obstacle ?: gap);
		else
			judge(entry, request, subject, metric, alpha);
	}
}

/* Maps each key to [run, cell]. */
static json_t *subjects_of(const struct compare_request *request, int side)
{
	json_t *subjects = json_object(), *run, *cell;
	size_t i, c;

	json_array_foreach(request->runs[side], i, run) {
		json_array_foreach(doc_get(run, "cells"), c, cell) {
			auto_free char *key = results_cell_key(cell, !request->of_policies);

			if (summary_cell_valid(cell) && !json_object_get(subjects, key))
				json_object_set_new(subjects, key, json_pack("[OO]", run, cell));
		}
	}
	return subjects;
}

static void compare_cells(json_t *comparison, const struct compare_request *request)
{
	auto_json json_t *subjects = subjects_of(request, BEFORE);
	auto_json json_t *later = subjects_of(request, AFTER);
	size_t gated = 0;
	double alpha;
	const char *key;
	json_t *pair;

	json_object_foreach(subjects, key, pair)
		for_each_metric(metric)
			gated += gate_covers(request->gate, json_array_get(pair, 0),
			                     json_array_get(pair, 1), metric);
	doc_set_count(comparison, "gated", gated);
	/* A false "worse" needs the interval to miss on one side, which has half of its alpha. */
	alpha = 2 * GATE_ALPHA / (double)MAX(gated, 2);
	doc_set_number(comparison, "confidence", 1 - alpha);
	json_object_foreach(subjects, key, pair)
		compare_cell(
			comparison, request,
			&(struct subject){ key, json_array_get(pair, 0), json_array_get(pair, 1) },
			alpha);
	json_object_foreach(later, key, pair) {
		auto_free char *name = results_cell_name(json_array_get(pair, 1));

		if (!json_object_get(subjects, key))
			doc_append_text(doc_get(comparison, "warnings"),
			                "%s has no valid cell before to compare with.", name);
	}
}

/* A gate that was asked for by name must not pass for want of anything to judge. */
static void check_gate(json_t *comparison, const struct gate *gate)
{
	for (size_t m = 0;
	     !gate->is_default && doc_count(comparison, "gated") && m < gate->metrics.count; m++) {
		const json_t *entry;
		bool gates = false;
		size_t i;

		json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
			gates |= doc_flag(entry, "gated") &&
			         text_equal(doc_text(entry, "metric"), gate->metrics.items[m]);
		if (!gates)
			doc_append_text(doc_get(comparison, "missing"),
			                "%s is to gate, but no cell before has it, or it is an "
			                "emulated time",
			                gate->metrics.items[m]);
	}
}

json_t *compare_build(const struct compare_request *request)
{
	json_t *comparison = json_pack("{sisnsnsfs[]s[]s[]s[]}", "format", 1, "verdict", "finding",
	                               "threshold", request->gate->threshold, "warnings", "missing",
	                               "comparisons", "explanations");

	for (int side = 0; side < SIDES; side++) {
		json_t *about = doc_object(comparison, side_names[side]);

		doc_set_text(about, "name", "%s", request->names[side]);
		doc_set_count(about, "runs", json_array_size(request->runs[side]));
		doc_set_count(about, "boots", compare_boots(request->runs[side]));
		doc_set_text(about, "sample", "%s", compare_unit(request->runs[side]));
	}
	doc_set_flag(comparison, "emulated",
	             doc_flag(json_array_get(request->runs[BEFORE], 0), "platform.emulated"));
	compare_add_differences(comparison, request);
	compare_cells(comparison, request);
	check_gate(comparison, request->gate);
	compare_conclude(comparison, request);
	return comparison;
}
