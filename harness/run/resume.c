#include "run/resume.h"

/* These decide when a run stops, not what it measures. */
static const char *const guard_keys[] = {
	"write_budget", "deadline", "watchdog", "min_free", "ssd_temperature_max", "ssd_warnings"
};

/* What must be as it was. */
/* clang-format off */
#define SCHEMA_OWNER struct run_facts
static const struct schema same_run = SCHEMA(
	FIELD(tool_version), FIELD(platform.hostname), FIELD(platform.emulated),
	FIELD(platform.kernel), FIELD(platform.kernel_build),
	FIELD_OF("tiers.fast_nodes", tiers.nodes[TIER_FAST], node_ids_schema),
	FIELD_OF("tiers.slow_nodes", tiers.nodes[TIER_SLOW], node_ids_schema),
	FIELD(tiers.swap_bytes),
	FIELD_OF("tiers.pool_nodes", tiers.nodes[TIER_POOL], node_ids_schema),
	FIELD_OF("tiers.accelerator_nodes", tiers.accelerator_nodes, node_ids_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct manifest_cell
static const struct schema same_cell = SCHEMA(
	FIELD(facts.name), FIELD(facts.spec.workload_id),
	FIELD_OF("placement", facts.placement, placement_schema), FIELD(facts.weights),
	FIELD(asked_knobs), FIELD(facts.controllers));
#undef SCHEMA_OWNER
/* clang-format on */

static int fail_changed(const struct record *record, const char *what, struct error *err)
{
	(void)fail_input(err, "cannot resume %s, because %.200s has changed", record->folder, what);
	return with_remedy(err,
	                   "start a new run, or add --resume to the original command on the "
	                   "original machine: %.300s",
	                   record->manifest.facts.command ?: "");
}

static bool is_guard_key(const char *key)
{
	for_each(guard_key, guard_keys, ARRAY_SIZE(guard_keys))
		if (text_equal_nocase(key, *guard_key))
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

/* A field as it is saved, which rounds fractions; or NULL if it has no value. */
static char *as_saved(const struct field *field, const char *owner)
{
	auto_json json_t *json = schema_write(field->schema, owner + field->offset);

	return json_is_null(json) ? NULL
	                          : json_dumps(json, JSON_ENCODE_ANY | JSON_SORT_KEYS |
	                                                     JSON_REAL_PRECISION(15));
}

/* The first field that differs, or NULL. What was never recorded cannot be held against a run. */
static const char *first_change(const struct schema *facts, const void *recorded, const void *fresh)
{
	for (const struct field *field = facts->fields; field->key; field++) {
		auto_free char *then = as_saved(field, recorded);
		auto_free char *now = as_saved(field, fresh);

		if (then && !text_equal(then, now ?: ""))
			return field->key;
	}
	return NULL;
}

/* How many there are of each, by what they are: after a reboot they may be in another order. */
static json_t *count_drives(const struct run_tiers *tiers)
{
	json_t *counts = json_object();

	for_each(drive, tiers->drives, tiers->drive_count) {
		const char *unique = drive->serial && *drive->serial ? drive->serial : drive->name;
		auto_free char *identity = xasprintf("%s %s %s", drive->model ?: "",
		                                     drive->firmware ?: "", unique ?: "");
		auto_json json_t *key = doc_new_text(identity);

		doc_add_count(counts, json_string_value(key), 1);
	}
	return counts;
}

static json_t *count_cards(const struct platform *platform)
{
	json_t *counts = json_object();

	for_each(card, platform->cards, platform->card_count) {
		auto_free char *identity =
			xasprintf("%s %s %s %.0f", card->pci_address ?: "", card->serial ?: "",
		                  card->firmware ?: "", card->ram_bytes);
		auto_json json_t *key = doc_new_text(identity);

		doc_add_count(counts, json_string_value(key), 1);
	}
	return counts;
}

/* This version may read knobs that the one which began the run did not. */
static bool a_knob_has_changed(json_t *then, const json_t *now)
{
	const char *name;
	json_t *reading;

	json_object_foreach(then, name, reading)
		if (!json_equal(reading, json_object_get(now, name)))
			return true;
	return false;
}

static int compare_runs(const struct record *record, const struct run_facts *now, struct error *err)
{
	const struct run_facts *then = &record->manifest.facts;
	const char *change = first_change(&same_run, then, now);
	auto_json json_t *drives_then = count_drives(&then->tiers);
	auto_json json_t *drives_now = count_drives(&now->tiers);
	auto_json json_t *cards_then = count_cards(&then->platform);
	auto_json json_t *cards_now = count_cards(&now->platform);

	TRY(compare_settings(record, then->profile.settings, now->profile.settings, err));
	TRY(compare_settings(record, now->profile.settings, then->profile.settings, err));
	if (change)
		return fail_changed(record, change, err);
	if (a_knob_has_changed(then->platform.knobs, now->platform.knobs))
		return fail_changed(record, "platform.knobs", err);
	if (!json_equal(drives_then, drives_now))
		return fail_changed(record, "the drive", err);
	if (then->platform.lists_cards && !json_equal(cards_then, cards_now))
		return fail_changed(record, "a CXL card", err);
	return 0;
}

static int compare_cells(const struct record *record, const struct manifest *fresh,
                         struct error *err)
{
	if (record->manifest.cell_count != fresh->cell_count)
		return fail_changed(record, "the number of cells", err);
	for (size_t i = 0; i < fresh->cell_count; i++) {
		const struct manifest_cell *then = &record->manifest.cells[i],
					   *now = &fresh->cells[i];
		auto_free char *name = xasprintf("the cell %s", now->facts.name);

		if (!then->skipped != !now->skipped || first_change(&same_cell, then, now))
			return fail_changed(record, name, err);
	}
	return 0;
}

/* A trial that failed by itself is a result: to repeat it until it passed would hide that. */
static bool is_finished(const struct trial *trial)
{
	return trial->corrupt || trial->stopped_by == STOP_NONE;
}

static int take_stock(struct record *record, struct plan *plan, struct error *err)
{
	struct run_facts *facts = &record->manifest.facts;
	uint64_t each = plan->profile->run.trials_max;
	auto_free bool *finished = xcalloc(plan->profile->cell_count * each, sizeof(*finished));
	const bool is_decided = plan->profile->run.adds_trials && facts->status == RUN_COMPLETE;
	size_t kept = 0;

	for (size_t i = 0; i < record->trial_count; i++) {
		auto_trial struct trial trial = { 0 };

		TRY(record_read_trial(record, i, &trial, err));
		if (trial.number < each)
			finished[trial.cell * each + trial.number] = is_finished(&trial);
		/* A killed run has only its trials to say how much it wrote. */
		facts->written_bytes = fmax(facts->written_bytes, (double)trial.written_bytes);
	}
	for_each(planned, plan->trials, plan->trial_count)
		if (!is_decided && !finished[planned->cell * each + planned->number])
			plan->trials[kept++] = *planned;
	plan->finished_count = plan->trial_count - kept;
	plan->trial_count = kept;
	return 0;
}

/* The trials to come are judged by this manifest, and an early one lacks these. */
static void add_conditions(struct manifest *manifest, const struct manifest *fresh)
{
	manifest->confined = fresh->confined;
	for (size_t i = 0; i < fresh->cell_count; i++)
		manifest->cells[i].cpus =
			MIN(manifest->cells[i].cpus ?: UINT64_MAX, fresh->cells[i].cpus);
}

int resume_prepare(struct record *record, struct plan *plan, struct manifest *fresh,
                   struct error *err)
{
	struct run_facts *facts = &record->manifest.facts;
	json_t *earlier_settings = facts->profile.settings;

	TRY(compare_runs(record, &fresh->facts, err));
	TRY(compare_cells(record, fresh, err));
	TRY(take_stock(record, plan, err));

	*APPEND(facts->resumed, facts->resumed_count) = (struct resumption){
		.started = TAKE(fresh->facts.started),
		.command = TAKE(fresh->facts.command),
		.boot_id = xstrdup(fresh->facts.platform.boot_id ?: ""),
		.after = TAKE(facts->reason) ?: xstrdup("the run was killed"),
		.stopped_by = facts->stopped_by,
	};
	facts->status = RUN_RUNNING;
	facts->stopped_by = STOP_NONE;
	/* The guards' keys may differ. */
	facts->profile.settings = fresh->facts.profile.settings;
	fresh->facts.profile.settings = earlier_settings;
	add_conditions(&record->manifest, fresh);
	plan->watermark_scale_factor = facts->tiers.watermark_scale_factor;
	return 0;
}
