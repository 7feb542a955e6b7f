#include "run/plan/plan.h"

#include "sys/knob.h"

#define PROBE_WARMUP_NS NS_PER_S

bool plan_confines(const struct profile *profile)
{
	for_each(cell, profile->cells, profile->cell_count) {
		const struct policy *policy = &cell->policy;

		for_each_tier(tier)
			if (tiers_mention(&cell->tiers, tier))
				return true;
		if (policy->knob_count || policy->placement != PLACEMENT_FIRST_TOUCH ||
		    (policy->traits & (TRAIT_NEEDS_TIERS | TRAIT_NEEDS_SLOW_TIER)) ||
		    cell->type->needs_slow_tier)
			return true;
	}
	return profile->run.require != REQUIRE_NOTHING;
}

hwloc_const_bitmap_t plan_accelerator_nodes(const struct plan *plan)
{
	return hwloc_bitmap_iszero(plan->nodes.accelerator) ? plan->nodes.of[TIER_FAST]
	                                                    : plan->nodes.accelerator;
}

uint64_t plan_available_bytes(const struct plan *plan, enum tier tier)
{
	uint64_t bytes = topology_available_bytes(&plan->machine->topology, plan->nodes.of[tier]);

	return plan_accelerator_nodes(plan) == plan->nodes.of[tier]
	               ? bytes - plan->accelerator_bytes
	               : bytes;
}

uint64_t plan_held_bytes(const struct plan *plan, const struct plan_cell *cell)
{
	const struct topology *topology = &plan->machine->topology;
	uint64_t bytes = 0;

	for_each_tier(tier)
		bytes += plan->holds[tier] ? plan_available_bytes(plan, tier) - cell->bytes[tier]
		                           : 0;
	if (plan->closes_other_slow)
		bytes += topology_available_bytes(topology, plan->nodes.other_slow);
	return bytes;
}

static bool is_set(const struct plan *plan, const char *key)
{
	return settings_find(&plan->profile->settings, "run", key);
}

struct run_section plan_cell_timing(const struct plan *plan, const struct plan_cell *cell)
{
	struct run_section timing = plan->profile->run;

	if (cell->cell->type->is_probe && timing.warmup_ns == OPTION_AUTO)
		timing.warmup_ns = PROBE_WARMUP_NS;
	if (cell->spec.pass_steps && !is_set(plan, "warmup") && !is_set(plan, "warmup_steps"))
		timing.warmup_ns = timing.warmup_steps = 0;
	if (cell->spec.pass_steps && !is_set(plan, "duration") && !is_set(plan, "steps")) {
		timing.duration_ns = 0;
		timing.steps = cell->spec.pass_steps;
	}
	if (cell->spec.duration_ns) {
		timing.duration_ns = cell->spec.duration_ns;
		timing.steps = 0;
	}
	return timing;
}

bool plan_cell_has(const struct plan *plan, const struct plan_cell *cell, const char *knob_name)
{
	const struct knob *knob = knob_find(knob_name);
	const char *value = policy_knob_value(&cell->cell->policy, knob->option.name);

	return value ? text_equal(value, "y")
	             : knob_holds(knob, machine_knob(plan->machine, knob), "y");
}

void plan_cell_free(struct plan_cell *cell)
{
	workload_spec_free(&cell->spec);
	free(cell->skip_reason);
	json_decref(cell->mechanisms.store);
	words_free(&cell->mechanisms.changes);
	words_free(&cell->mechanisms.remarks);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; plan->cells && i < plan->profile->cell_count; i++)
		plan_cell_free(&plan->cells[i]);
	free(plan->cells);
	free(plan->trials);
	node_choice_free(&plan->nodes);
	*plan = (struct plan){ 0 };
}
