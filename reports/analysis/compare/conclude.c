/* From the verdicts on single metrics to that on the whole, with its warnings and explanations. */
#include "reports/analysis/compare/compare.h"

#define EXPLAINING_MAX 5

static bool has_verdict(const json_t *entry, const char *verdict)
{
	return doc_flag(entry, "gated") && text_equal(doc_text(entry, "verdict"), verdict);
}

/* A rise from 0 is the largest of all. A fall to a half is as large as a doubling. */
static double size_of_move(const json_t *entry)
{
	static const char *const unhelpful[] = { "window_ns", "lookups", "supervisor_cpu_share",
		                                 "lost_samples" };
	const struct metric *metric = metric_find(doc_text(entry, "metric"));

	for (size_t i = 0; i < ARRAY_SIZE(unhelpful); i++)
		if (text_equal(metric->name, unhelpful[i]))
			return 0;
	if (!doc_flag(entry, "moved") || doc_flag(entry, "gated") || metric->quantile > 0)
		return 0;
	return fabs(log(fabs(doc_number(entry, "after") / doc_number(entry, "before"))));
}

static void explain(json_t *comparison, const json_t *name)
{
	json_t *explanation = doc_append_object(comparison, "explanations"),
	       *moved = doc_array(explanation, "moved"), *entry;
	size_t i;

	json_object_set(explanation, "name", (json_t *)name);
	while (json_array_size(moved) < EXPLAINING_MAX) {
		json_t *largest = NULL;

		json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
			if (json_equal(doc_get(entry, "name"), name) && !doc_lists(moved, entry) &&
			    size_of_move(entry) > (largest ? size_of_move(largest) : 0))
				largest = entry;
		if (!largest)
			return;
		json_array_append(moved, largest);
	}
}

static void add_warnings(json_t *comparison, const struct compare_request *request)
{
	json_t *warnings = doc_get(comparison, "warnings"), *item, *cell, *flag;
	bool lacks_history = false;
	const char *key;
	size_t i, c;

	json_array_foreach(doc_get(comparison, "comparisons"), i, item) {
		lacks_history |= json_is_false(doc_get(item, "history_suffices"));
		if (doc_flag(item, "few_runs"))
			doc_append_text(warnings, "Few runs show the noise between runs, so only a "
			                          "large change can be seen. Five or more a side, "
			                          "or a longer history, would show more.");
	}
	if (lacks_history && !request->of_policies && !compare_share_a_boot(request) &&
	    compare_boots(request->runs[BEFORE]) == 1 && compare_boots(request->runs[AFTER]) == 1)
		doc_append_text(warnings,
		                "One boot is compared with another, and boots differ by more than "
		                "their trials show, "
		                "so a change may be a false alarm. Give a folder of runs from "
		                "several boots for a side, or --history with six or more.");
	for (int side = 0; side < SIDES; side++) {
		json_array_foreach(request->runs[side], i, item) {
			if (doc_flag(item, "corrupt"))
				doc_set_text(comparison, "corrupt", "%s", doc_text(item, "path"));
			if (doc_get(item, "reason"))
				doc_append_text(warnings, "%s is partial: %s.",
				                doc_text(item, "path"), doc_text(item, "reason"));
			json_array_foreach(doc_get(item, "cells"), c, cell)
				json_object_foreach(doc_get(cell, "flags"), key, flag)
					doc_append_text(warnings, "%s, in some cell: %s.",
					                side == BEFORE ? "Before" : "After",
					                doc_text(flag, ""));
		}
	}
}

void compare_conclude(json_t *comparison, const struct compare_request *request)
{
	static const char *const verdicts[] = { "worse", "better", "same", "inconclusive",
		                                "not-comparable" };
	json_t *counts = doc_object(comparison, "counts"), *entry;
	const json_t *worst = NULL, *missing = doc_get(comparison, "missing");
	auto_json json_t *regressed = json_array();
	auto_free char *tally = NULL;
	size_t i;

	add_warnings(comparison, request);
	for (size_t v = 0; v < ARRAY_SIZE(verdicts); v++) {
		json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
			doc_add_count(counts, verdicts[v], has_verdict(entry, verdicts[v]));
		if (doc_count(counts, verdicts[v]))
			text_append(&tally, ", ", "%.0f %s", doc_number(counts, verdicts[v]),
			            verdicts[v]);
	}
	json_array_foreach(doc_get(comparison, "comparisons"), i, entry) {
		if (!has_verdict(entry, "worse"))
			continue;
		doc_append_text(regressed, "%s", doc_text(entry, "name"));
		if (!worst ||
		    !(fabs(doc_number(entry, "change")) <= fabs(doc_number(worst, "change"))))
			worst = entry;
	}
	json_array_foreach(regressed, i, entry)
		explain(comparison, entry);

	if (doc_get(comparison, "corrupt")) {
		doc_set_text(comparison, "verdict", "corrupt");
		doc_set_text(comparison, "finding", "Data was corrupted in %s.",
		             doc_text(comparison, "corrupt"));
	} else if (json_array_size(missing) || !tally) {
		doc_set_text(comparison, "verdict", "not-comparable");
		doc_set_text(comparison, "finding", "Cannot pass: %s.",
		             json_array_size(missing)
		                     ? doc_text(json_array_get(missing, 0), "")
		                     : "there is nothing to compare, as no valid cell before has a "
		                       "gated metric; choose some with --gate");
	} else if (worst) {
		const struct metric *metric = metric_find(doc_text(worst, "metric"));

		doc_set_text(comparison, "verdict", "worse");
		doc_set_text(comparison, "finding",
		             "Regression: %s of %s went from %s to %s. In all: %s.", metric->name,
		             doc_text(worst, "name"),
		             metric_label(metric, doc_number(worst, "before")).text,
		             metric_label(metric, doc_number(worst, "after")).text, tally);
	} else {
		doc_set_text(comparison, "verdict", "%s",
		             doc_count(counts, "inconclusive") ? "inconclusive"
		             : doc_count(counts, "better")     ? "better"
		                                               : "same");
		doc_set_text(comparison, "finding", "No regression%s: %s.",
		             doc_count(counts, "inconclusive") ? " was shown, but none is ruled out"
		                                               : "",
		             tally);
	}
	doc_set_flag(comparison, "strict", request->is_strict);
}

enum exit_status compare_exit_status(const json_t *comparison)
{
	const char *verdict = doc_text(comparison, "verdict");

	if (text_equal(verdict, "corrupt"))
		return STATUS_CORRUPTION;
	if (text_equal(verdict, "worse"))
		return STATUS_CHECK_FAILED;
	return text_equal(verdict, "not-comparable") || (doc_flag(comparison, "strict") &&
	                                                 text_equal(verdict, "inconclusive"))
	               ? STATUS_CANNOT_RUN
	               : STATUS_OK;
}
