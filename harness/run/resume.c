#include "run/resume.h"

/* These decide when a run stops, not what it measures. */
static const char *const guard_keys[] = {
	"write_budget", "deadline", "watchdog", "min_free", "ssd_temperature_max", "ssd_warnings"
};

static const char *const run_facts[] = {
	"tool_version",          "platform.hostname", "platform.emulated",       "platform.kernel",
	"platform.kernel_build", "platform.knobs",    "tiers.fast_nodes",        "tiers.slow_nodes",
	"tiers.swap_bytes",      "tiers.pool_nodes",  "tiers.accelerator_nodes",
};
static const char *const cell_facts[] = { "name",    "spec.workload_id", "placement",
	                                  "weights", "asked_knobs",      "controllers" };

static int fail_changed(const struct record *record, const char *what, struct error *err)
{
	(void)fail_input(err, "cannot resume %s, as %.200s has changed", record->folder, what);
	return with_remedy(err,
	                   "start a new run; or add --resume to the same command, on the same "
	                   "machine: %.300s",
	                   doc_text(record->source, "command"));
}

static bool is_guard_key(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(guard_keys); i++)
		if (text_equal_nocase(key, guard_keys[i]))
			return true;
	return false;
}

/* Fails on the first key of `these` that `those` lack, or have another value for. */
static int compare_settings(const struct record *record, json_t *these, const json_t *those,
                            struct error *err)
{
	const char *section, *key;
	json_t *keys, *value;

	json_object_foreach(these, section, keys) {
		json_object_foreach(keys, key, value) {
			auto_free char *name = xasprintf("%s.%s", section, key);

			if (!is_guard_key(key) &&
			    !json_equal(value,
			                json_object_get(json_object_get(those, section), key)))
				return fail_changed(record, name, err);
		}
	}
	return 0;
}

/* A fact that an earlier version did not record cannot be held against the run. */
static bool differs(const json_t *old, const json_t *fresh, const char *path)
{
	/* As they are saved, which rounds fractions. */
	size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(15);
	auto_free char *then = json_dumps(doc_get(old, path), flags);
	auto_free char *now = json_dumps(doc_get(fresh, path), flags);

	return then && !text_equal(then, now ?: "");
}

/* By what they are: the kernel may number them in another order after a reboot. */
static json_t *drives_of(const json_t *manifest)
{
	json_t *identities = json_object(), *drive;
	size_t i;

	json_array_foreach(doc_get(manifest, "tiers.drives"), i, drive) {
		auto_free char *key =
			xasprintf("%s %s %s", doc_text(drive, "model"), doc_text(drive, "firmware"),
		                  doc_text(drive, *doc_text(drive, "serial") ? "serial" : "name"));

		doc_add_count(identities, key, 1);
	}
	return identities;
}

static json_t *cards_of(const json_t *manifest)
{
	json_t *identities = json_object(), *card;
	size_t i;

	json_array_foreach(doc_get(manifest, "platform.cxl_devices"), i, card) {
		auto_free char *key = xasprintf(
			"%s %s %s %.0f", doc_text(card, "pci_address"), doc_text(card, "serial"),
			doc_text(card, "firmware"), doc_number(card, "ram_bytes"));

		doc_add_count(identities, key, 1);
	}
	return identities;
}

static int compare(const struct record *record, const json_t *fresh, struct error *err)
{
	const json_t *old = record->source, *cells = doc_get(old, "cells"), *cell;
	json_t *then = doc_get(old, "profile.settings"), *now = doc_get(fresh, "profile.settings");
	auto_json json_t *old_drives = drives_of(old);
	auto_json json_t *drives = drives_of(fresh);
	auto_json json_t *old_cards = cards_of(old);
	auto_json json_t *cards = cards_of(fresh);
	size_t i;

	TRY(compare_settings(record, then, now, err));
	TRY(compare_settings(record, now, then, err));
	for (i = 0; i < ARRAY_SIZE(run_facts); i++)
		if (differs(old, fresh, run_facts[i]))
			return fail_changed(record, run_facts[i], err);
	if (!json_equal(old_drives, drives))
		return fail_changed(record, "the drive", err);
	if (doc_get(old, "platform.cxl_devices") && !json_equal(old_cards, cards))
		return fail_changed(record, "a CXL card", err);
	if (json_array_size(cells) != json_array_size(doc_get(fresh, "cells")))
		return fail_changed(record, "the number of cells", err);
	json_array_foreach(doc_get(fresh, "cells"), i, cell) {
		const json_t *recorded = json_array_get(cells, i);
		auto_free char *name = xasprintf("the cell %s", doc_text(cell, "name"));
		bool changed = !doc_get(recorded, "skipped") != !doc_get(cell, "skipped");

		for (size_t f = 0; f < ARRAY_SIZE(cell_facts); f++)
			changed |= differs(recorded, cell, cell_facts[f]);
		if (changed)
			return fail_changed(record, name, err);
	}
	return 0;
}

/* A trial that failed by itself is a result: to repeat it until it passed would hide that. */
static bool was_cut_short(const json_t *trial, const json_t *manifest)
{
	if (doc_flag(trial, "corrupt"))
		return false;
	return doc_get(trial, "stopped_by") ||
	       (text_equal(doc_text(trial, "status"), "aborted") &&
	        json_equal(doc_get(trial, "reason"), doc_get(manifest, "reason")));
}

static void drop_finished(struct plan *plan, const struct record *record)
{
	uint64_t cells = plan->profile->cell_count, each = plan->profile->run.trials;
	auto_free bool *finished = xcalloc(cells * each, sizeof(*finished));
	const json_t *trial;
	size_t i, kept = 0;

	json_array_foreach(record->all_trials, i, trial)
		if (doc_count(trial, "cell") < cells && doc_count(trial, "trial") < each)
			finished[doc_count(trial, "cell") * each + doc_count(trial, "trial")] =
				!was_cut_short(trial, record->source);
	for (i = 0; i < plan->trial_count; i++)
		if (!finished[plan->trials[i].cell * each + plan->trials[i].number])
			plan->trials[kept++] = plan->trials[i];
	plan->finished_count = plan->trial_count - kept;
	plan->trial_count = kept;
}

int resume_prepare(struct record *record, struct plan *plan, json_t *fresh, struct error *err)
{
	json_t *manifest = record->source, *sitting, *trial;
	size_t i;

	TRY(compare(record, fresh, err));
	drop_finished(plan, record);

	/* A killed run has only its trials to say how much it wrote. */
	json_array_foreach(record->all_trials, i, trial)
		doc_set_count(manifest, "written_bytes",
		              MAX(doc_count(manifest, "written_bytes"),
		                  doc_count(trial, "written_bytes")));
	sitting = doc_append_object(manifest, "resumed");
	doc_set_text(sitting, "started", "%s", doc_text(fresh, "started"));
	doc_set_text(sitting, "command", "%s", doc_text(fresh, "command"));
	doc_set_text(sitting, "boot_id", "%s", doc_text(fresh, "platform.boot_id"));
	doc_set_text(sitting, "after", "%s",
	             doc_get(manifest, "reason") ? doc_text(manifest, "reason")
	                                         : "the run was killed");
	json_object_set(sitting, "stopped_by", doc_get(manifest, "stopped_by"));
	json_object_set(manifest, "profile", doc_get(fresh, "profile"));
	doc_set_text(manifest, "status", "running");
	json_object_del(manifest, "reason");
	json_object_del(manifest, "stopped_by");
	return 0;
}
