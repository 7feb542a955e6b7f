#include "run/manifest.h"

#include <time.h>

#include "model/record/record.h"
#include "run/plan/describe.h"
#include "sys/knob.h"

static json_t *cell_to_json(const struct plan *plan, size_t index)
{
	const struct plan_cell *cell = &plan->cells[index];
	const struct policy *policy = &cell->cell->policy;
	auto_free char *name = describe_cell(plan, index);
	json_t *doc = json_object();

	doc_set_text(doc, "name", "%s", name);
	doc_set_text(doc, "workload", "%s", cell->cell->workload_name);
	doc_set_text(doc, "policy", "%s", policy->name);
	json_object_set(doc, "params", cell->cell->params);
	doc_set_text(doc, "description", "%s", policy->description ?: "");
	doc_set_text(doc, "placement", "%s", policy_placement_name(policy));
	if (cell->mechanisms.fast_weight)
		doc_set_text(doc, "weights", "%u:%u", cell->mechanisms.fast_weight,
		             cell->mechanisms.slow_weight);
	doc_object(doc, "knobs");
	doc_object(doc, "asked_knobs");
	for (size_t i = 0; i < policy->knob_count; i++)
		doc_set_text(doc_get(doc, "asked_knobs"), policy->knobs[i].knob->option.name, "%s",
		             policy->knobs[i].value);
	json_object_set_new(doc, "controllers", policy_controllers(policy));
	for_each_tier(tier)
		doc_set_count(doc, tier_key(tier, "_bytes").text, cell->bytes[tier]);
	doc_set_count(doc, "accelerator_bytes", cell->cell->tiers.accelerator_bytes);
	json_object_set_new(doc, "spec", schema_write(&workload_spec_schema, &cell->spec));
	if (cell->mechanisms.store)
		json_object_set(doc, "store", cell->mechanisms.store);
	if (cell->cell->type->is_probe)
		doc_set_flag(doc, "is_probe", true);
	if (cell->cell->has_pair)
		json_object_set_new(doc, "pair",
		                    json_pack("{sisisbsb}", "cpu_node", cell->cell->pair.cpu,
		                              "memory_node", cell->cell->pair.memory, "is_local",
		                              cell->cell->pair.is_local, "is_slow",
		                              cell->cell->pair.is_slow));
	if (cell->skip_reason)
		doc_set_text(doc, "skipped", "%s", cell->skip_reason);
	return doc;
}

static void tiers_to_json(json_t *doc, const struct plan *plan, const struct storage *storage)
{
	const struct tiers_section *tiers = &plan->profile->cells[0].tiers;
	bool is_named = false;

	for_each_tier(tier) {
		json_object_set_new(doc, tier_key(tier, "_nodes").text,
		                    idset_to_json(plan->nodes.of[tier]));
		doc_set_flag(doc, tier_key(tier, "_held").text, plan->holds[tier]);
		is_named |= tiers->of[tier].nodes != NULL;
	}
	if (plan->accelerator_bytes) {
		json_object_set_new(doc, "accelerator_nodes",
		                    idset_to_json(plan_accelerator_nodes(plan)));
		doc_set_flag(doc, "accelerator_is_stand_in",
		             hwloc_bitmap_iszero(plan->nodes.accelerator));
	}
	json_object_set_new(doc, "closed_nodes",
	                    plan->closes_other_slow ? idset_to_json(plan->nodes.other_slow)
	                                            : json_array());
	doc_set_flag(doc, "named_by_user", is_named);
	doc_set_flag(doc, "can_demote", plan->nodes.can_demote);

	doc_set_optional(doc, "ssd", plan->ssd);
	doc_set_count(doc, "swap_bytes", plan->swap_bytes);
	doc_set_number(doc, "ssd_endurance_bytes",
	               tiers->ssd_endurance_bytes ? (double)tiers->ssd_endurance_bytes : NAN);
	doc_array(doc, "drives");
	for (size_t i = 0; storage && i < storage->count; i++)
		drive_to_json(doc_append_object(doc, "drives"), &storage->drives[i]);
}

json_t *manifest_of_plan(const struct plan *plan, const struct storage *storage)
{
	const struct profile *profile = plan->profile;
	json_t *doc = json_object(), *about;
	time_t now = time(NULL);
	char started[32];
	struct tm parts;

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
	doc_set_count(doc, "format", RECORD_FORMAT);
	doc_set_text(doc, "status", "running");
	doc_set_text(doc, "tool_version", "%s", TIERBENCH_VERSION);
	doc_set_text(doc, "started", "%s", started);
	if (plan->observes)
		doc_set_flag(doc, "observed", true);
	about = doc_object(doc, "profile");
	doc_set_text(about, "name", "%s", profile->name);
	doc_set_text(about, "description", "%s", profile->run.description ?: "");
	doc_set_count(about, "trials", profile->run.trials);
	json_object_set_new(about, "settings", profile_to_json(profile));
	json_object_set_new(doc, "platform", machine_to_json(plan->machine));
	tiers_to_json(doc_object(doc, "tiers"), plan, storage);
	for (size_t i = 0; i < profile->cell_count; i++)
		json_array_append_new(doc_array(doc, "cells"), cell_to_json(plan, i));
	json_object_set(doc, "checks", profile->checks);
	if (profile->device)
		json_object_set(doc, "device", profile->device);
	if (profile->background)
		json_object_set_new(doc, "background",
		                    schema_write(&fio_job_schema, profile->background));
	return doc;
}
