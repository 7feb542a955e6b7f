#include "reports/analysis/summary.h"

#include "base/histogram.h"
#include "base/text.h"
#include "reports/analysis/stats.h"

json_t *summary_metric(const json_t *cell, const char *name)
{
	return json_object_get(doc_get(cell, "metrics"), name);
}

double summary_median(const json_t *cell, const char *name)
{
	return doc_number(summary_metric(cell, name), "median");
}

bool summary_cell_valid(const json_t *cell)
{
	return text_equal(doc_text(cell, "status"), "valid");
}

json_t *summary_node(const json_t *summary, const json_t *id)
{
	json_t *node;
	size_t i;

	json_array_foreach(doc_get(summary, "platform.nodes"), i, node)
		if (doc_number(node, "id") == doc_number(id, ""))
			return node;
	return NULL;
}

bool summary_only_probes(const json_t *summary)
{
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell)
		if (!doc_flag(cell, "is_probe"))
			return false;
	return true;
}

size_t summary_group_end(const json_t *cells, size_t first)
{
	const json_t *leader = json_array_get(cells, first), *cell;
	size_t end = first + 1;

	while ((cell = json_array_get(cells, end)) &&
	       json_equal(doc_get(cell, "workload"), doc_get(leader, "workload")) &&
	       json_equal(doc_get(cell, "params"), doc_get(leader, "params")))
		end++;
	return end;
}

static void copy_members(json_t *into, const json_t *from, const char *keys)
{
	auto_words struct words names = { 0 };

	words_split(&names, keys, ' ');
	for (size_t i = 0; i < names.count; i++)
		if (json_object_get(from, names.items[i]))
			json_object_set_new(into, names.items[i],
			                    json_deep_copy(json_object_get(from, names.items[i])));
}

/* A histogram's percentiles share it, so it is merged once, and given with the P99. */
static void add_pooled(json_t *cell, const struct metric *p99, const json_t *trials)
{
	auto_free struct histogram *merged = xcalloc(1, sizeof(*merged));
	const json_t *trial;
	size_t i;

	json_array_foreach(trials, i, trial)
		histogram_merge_json(merged, doc_get(trial, p99->source));
	for (const struct metric *metric = metrics; metric->name; metric++)
		if (metric->quantile > 0 && text_equal(metric->source, p99->source))
			doc_set_number(summary_metric(cell, metric->name), "pooled",
			               histogram_quantile(merged, metric->quantile));
	json_object_set_new(summary_metric(cell, p99->name), "histogram",
	                    histogram_to_json(merged));
}

static json_t *summarize_metric(const struct metric *metric, const json_t *manifest,
                                const json_t *trials)
{
	json_t *entry =
		json_pack("{sssns[]}", "unit", metric_unit_name(metric), "median", "values");
	CLEANUP(sample_free) struct sample sample = { 0 };
	struct evaluation evaluation;
	const json_t *trial;
	size_t i;

	json_array_foreach(trials, i, trial) {
		double value = metric_evaluate(metric, manifest, trial, &evaluation);

		json_array_append_new(doc_get(entry, "values"), doc_new_number(value));
		if (isnan(value))
			doc_set_text(entry, "reason", "%s", evaluation.reason);
		if (evaluation.method[0])
			doc_set_text(entry, "method", "%s", evaluation.method);
		if (evaluation.lower_bound)
			doc_set_flag(entry, "lower_bound", true);
		if (evaluation.samples >= 0)
			doc_add_count(entry, "samples", (uint64_t)evaluation.samples);
		if (!isnan(evaluation.uncertainty))
			doc_set_number(
				entry, "uncertainty",
				fmax(evaluation.uncertainty, doc_number(entry, "uncertainty")));
	}
	if (!json_array_size(trials))
		doc_set_text(entry, "reason", "the cell has no valid trial");
	sample = sample_from_json(doc_get(entry, "values"));
	doc_set_number(entry, "median", sample_median(&sample));
	if (metric->timed && doc_flag(manifest, "platform.emulated"))
		doc_set_flag(entry, "emulated", true);
	return entry;
}

/* Fill and warm-up included, for each valid trial. */
static void add_whole_trial(json_t *cell, const json_t *manifest, const json_t *trial)
{
	static const char *const names[] = { "demote_bytes", "promote_bytes", "swap_out_bytes",
		                             "swap_in_bytes" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		json_array_append_new(doc_array(doc_object(cell, "whole_trial"), names[i]),
		                      doc_new_number(metric_between(
					      names[i], manifest, doc_get(trial, "readings.start"),
					      doc_get(trial, "readings.end"))));
}

/* Every trial of a probe has the same points, so each figure of the curve is their median. */
static void add_curve(json_t *cell, const json_t *trials)
{
	json_t *point, *value, *trial;
	const char *key;
	size_t p, t;

	json_array_foreach(doc_get(json_array_get(trials, 0), "probe.curve"), p, point) {
		json_t *merged = doc_append_object(cell, "curve");

		json_object_foreach(point, key, value) {
			auto_json json_t *values = json_array();
			CLEANUP(sample_free) struct sample sample = { 0 };

			json_array_foreach(trials, t, trial)
				json_array_append(
					values,
					json_object_get(
						json_array_get(doc_get(trial, "probe.curve"), p),
						key));
			sample = sample_from_json(values);
			doc_set_number(merged, key, sample_median(&sample));
		}
	}
}

static void absorb_valid_trial(json_t *cell, const json_t *manifest, const json_t *trial)
{
	if (!*doc_text(cell, "checksum")) {
		copy_members(cell, doc_get(trial, "worker"), "checksum isa input_method floor");
		doc_set_number(cell, "checksum_steps",
		               doc_number(trial, "readings.end.work.steps"));
	}
	doc_set_flag(cell, "acted", doc_flag(cell, "acted") || doc_flag(trial, "acted"));
	json_object_update(doc_get(cell, "flags"), doc_get(trial, "flags"));
	doc_set_flag(cell, "settled", !doc_get(cell, "flags.unsettled"));
	json_array_append_new(doc_array(cell, "warmup_steps"),
	                      doc_new_number(doc_number(trial, "warmup.steps")));
	add_whole_trial(cell, manifest, trial);
}

static void set_status(json_t *cell, const char *status, const char *reason)
{
	doc_set_text(cell, "status", "%s", status);
	doc_set_text(cell, "reason", "%s", reason);
}

/* One trial that is not valid marks its cell; the figures are those of the valid ones. */
static json_t *summarize_cell(const json_t *manifest, const json_t *planned, const json_t *trials)
{
	json_t *cell = json_pack("{sssnsbsns{}s{}}", "status", "valid", "checksum", "acted", false,
	                         "settled", "flags", "knobs");
	auto_json json_t *valid = json_array();
	json_t *trial;
	size_t i;

	copy_members(
		cell, planned,
		"name workload policy params description placement weights knobs fast_bytes "
		"slow_bytes pool_bytes accelerator_bytes spec controllers store is_probe pair");
	copy_members(cell, doc_get(planned, "spec"), "workload_id");
	json_array_foreach(trials, i, trial) {
		copy_members(cell, doc_get(trial, "worker"), "locality");
		if (doc_get(trial, "knobs"))
			json_object_update(doc_get(cell, "knobs"), doc_get(trial, "knobs"));
		if (summary_cell_valid(trial)) {
			json_array_append(valid, trial);
			absorb_valid_trial(cell, manifest, trial);
		} else if (summary_cell_valid(cell)) {
			set_status(cell, doc_text(trial, "status"), doc_text(trial, "reason"));
		}
	}
	if (doc_get(planned, "skipped"))
		set_status(cell, "skipped", doc_text(planned, "skipped"));
	else if (!json_array_size(trials))
		set_status(cell, "aborted", "the run stopped before this cell began");
	doc_set_count(cell, "trials", json_array_size(valid));
	for (const struct metric *metric = metrics; metric->name; metric++)
		json_object_set_new(doc_object(cell, "metrics"), metric->name,
		                    summarize_metric(metric, manifest, valid));
	for (const struct metric *metric = metrics; metric->name; metric++)
		if (metric->quantile == 0.99)
			add_pooled(cell, metric, valid);
	add_curve(cell, valid);
	if (!doc_flag(cell, "is_probe"))
		summary_add_stragglers(cell);
	return cell;
}

static void mark_corrupt(json_t *summary, json_t *cell, const char *reason)
{
	set_status(cell, "invalid", reason);
	if (!doc_flag(summary, "corrupt"))
		doc_set_text(summary, "corruption", "%s: %s", doc_text(cell, "name"), reason);
	doc_set_flag(summary, "corrupt", true);
}

/* The same data after the same steps must have one checksum, whatever the policy or threads. */
static void compare_checksums(json_t *summary, const json_t *trials)
{
	auto_json json_t *first_with = json_object();
	json_t *cells = doc_get(summary, "cells"), *trial;
	size_t i;

	json_array_foreach(trials, i, trial) {
		json_t *cell = json_array_get(cells, doc_count(trial, "cell")), *first;
		auto_free char *key = xasprintf("%s %.0f", doc_text(cell, "spec.data_id"),
		                                doc_number(trial, "readings.end.work.steps"));
		auto_free char *reason = NULL;

		if (doc_flag(trial, "corrupt"))
			mark_corrupt(summary, cell, doc_text(trial, "reason"));
		if (!doc_get(trial, "worker.checksum"))
			continue;
		first = json_object_get(first_with, key);
		if (!first)
			json_object_set(first_with, key, trial);
		doc_add_count(summary, "checksums_compared", first != NULL);
		if (!first || json_equal(doc_get(first, "worker.checksum"),
		                         doc_get(trial, "worker.checksum")))
			continue;
		reason = xasprintf("data corruption: the same work gave the checksums %s and %s",
		                   doc_text(first, "worker.checksum"),
		                   doc_text(trial, "worker.checksum"));
		mark_corrupt(summary, cell, reason);
		mark_corrupt(summary, json_array_get(cells, doc_count(first, "cell")), reason);
	}
}

json_t *summary_build(const struct record *record)
{
	const json_t *manifest = record->source, *planned = doc_get(manifest, "cells");
	auto_json json_t *trials_of = json_array();
	json_t *summary = json_object(), *item;
	size_t i;

	copy_members(summary, manifest,
	             "format status reason tool_version label command started duration_ns profile "
	             "platform tiers stopped_by written_bytes resumed notices observed device "
	             "background");
	if (text_equal(doc_text(manifest, "status"), "running"))
		set_status(summary, "partial", "the run was killed, or is still going");
	if (doc_flag(manifest, "platform.emulated"))
		doc_set_text(summary, "notice", "%s", EMULATED_NOTICE);
	doc_set_flag(summary, "corrupt", false);

	json_array_foreach(planned, i, item)
		json_array_append_new(trials_of, json_array());
	json_array_foreach(record->all_trials, i, item)
		json_array_append(json_array_get(trials_of, doc_count(item, "cell")), item);
	json_array_foreach(planned, i, item)
		json_array_append_new(doc_array(summary, "cells"),
		                      summarize_cell(manifest, item, json_array_get(trials_of, i)));
	compare_checksums(summary, record->all_trials);
	summary_add_checks(summary, doc_get(manifest, "checks"));
	summary_add_health(summary, doc_get(manifest, "health"));
	summary_add_qualification(summary);
	summary_add_findings(summary);
	summary_add_cliffs(summary);
	return summary;
}

enum exit_status summary_exit_status(const json_t *summary)
{
	const json_t *item;
	size_t i;

	if (doc_flag(summary, "corrupt"))
		return STATUS_CORRUPTION;
	if (!text_equal(doc_text(summary, "status"), "complete"))
		return STATUS_CANNOT_RUN;
	json_array_foreach(doc_get(summary, "cells"), i, item)
		if (!summary_cell_valid(item) && !text_equal(doc_text(item, "status"), "skipped"))
			return STATUS_CANNOT_RUN;
	json_array_foreach(doc_get(summary, "checks"), i, item)
		if (text_equal(doc_text(item, "verdict"), "fail"))
			return STATUS_CHECK_FAILED;
	return STATUS_OK;
}
