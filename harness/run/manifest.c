#include "run/manifest.h"

#include "base/clock.h"
#include "model/record/record.h"
#include "model/record/survey.h"
#include "run/plan/describe.h"
#include "sys/knob.h"

static uint64_t cpus_of(const struct plan *plan, const struct cell *cell)
{
	size_t count = plan->nodes.cpu_count, cores;

	if (cell->has_pair)
		free(nodes_cpus_of(&plan->nodes, &plan->machine->topology, cell->pair.cpu, &count,
		                   &cores));
	return count;
}

static struct cell_facts facts_of(const struct plan *plan, size_t index)
{
	const struct plan_cell *planned = &plan->cells[index];
	const struct mechanism_plan *added = &planned->mechanisms;
	const struct cell *cell = planned->cell;
	struct cell_facts facts = {
		.name = describe_cell(plan, index),
		.workload = xstrdup(cell->workload_name),
		.policy = xstrdup(cell->policy.name),
		.description = xstrdup(cell->policy.description ?: ""),
		.params = json_incref(cell->params),
		.placement = cell->policy.placement,
		.knobs = json_object(),
		.controllers = policy_controllers(&cell->policy),
		.store = json_incref(added->store),
		.accelerator_bytes = cell->tiers.accelerator_bytes,
		.others_fast_bytes = planned->others_fast_bytes,
		.is_probe = cell->type->is_probe,
	};

	if (added->fast_weight)
		facts.weights = xasprintf("%u:%u", added->fast_weight, added->slow_weight);
	for_each_tier(tier)
		facts.bytes[tier] = planned->bytes[tier];
	schema_copy(&workload_spec_schema, &planned->spec, &facts.spec);
	if (cell->has_pair) {
		facts.pair = xcalloc(1, sizeof(*facts.pair));
		*facts.pair = (struct recorded_pair){ cell->pair.cpu, cell->pair.memory,
			                              cell->pair.is_local, cell->pair.is_slow };
	}
	return facts;
}

static struct manifest_cell cell_of(const struct plan *plan, size_t index)
{
	const struct plan_cell *planned = &plan->cells[index];
	const struct policy *policy = &planned->cell->policy;
	struct manifest_cell cell = {
		.facts = facts_of(plan, index),
		.asked_knobs = json_object(),
		.cpus = cpus_of(plan, planned->cell),
		.skipped = planned->skip_reason ? xstrdup(planned->skip_reason) : NULL,
	};

	for_each(setting, policy->knobs, policy->knob_count)
		doc_set_optional(cell.asked_knobs, setting->knob->option.name, setting->value);
	return cell;
}

static struct run_tiers tiers_of(const struct plan *plan, const struct storage *storage)
{
	const struct tiers_section *asked = &plan->profile->cells[0].tiers;
	struct run_tiers tiers = {
		.watermark_scale_factor = plan->watermark_scale_factor,
		.can_demote = plan->nodes.can_demote,
		.has_accelerator = plan->accelerator_bytes,
		.ssd = plan->ssd ? xstrdup(plan->ssd) : NULL,
		.swap_bytes = plan->swap_bytes,
		.ssd_endurance_bytes =
			asked->ssd_endurance_bytes ? (double)asked->ssd_endurance_bytes : NAN,
	};

	for_each_tier(tier) {
		tiers.nodes[tier] = node_ids_of(plan->nodes.of[tier]);
		tiers.held[tier] = plan->holds[tier];
		tiers.named_by_user |= asked->of[tier].nodes != NULL;
	}
	if (tiers.has_accelerator) {
		tiers.accelerator_nodes = node_ids_of(plan_accelerator_nodes(plan));
		tiers.accelerator_is_stand_in = hwloc_bitmap_iszero(plan->nodes.accelerator);
	}
	if (plan->closes_other_slow)
		tiers.closed_nodes = node_ids_of(plan->nodes.other_slow);
	for (size_t i = 0; storage && i < storage->count; i++)
		*APPEND(tiers.drives, tiers.drive_count) = tier_drive_of(&storage->drives[i]);
	return tiers;
}

struct manifest manifest_of_plan(const struct plan *plan, const struct storage *storage)
{
	const struct profile *profile = plan->profile;
	struct manifest manifest = { .confined = answer_of(plan->confined) };

	manifest.facts = (struct run_facts){
		.format = RECORD_FORMAT,
		.status = RUN_RUNNING,
		.tool_version = xstrdup(TIERBENCH_VERSION),
		.started = record_time_text(clock_read_ns(CLOCK_REALTIME)),
		.duration_ns = NAN,
		.written_bytes = NAN,
		.observed = plan->observes,
		.profile = { .name = xstrdup(profile->name),
		             .description = xstrdup(profile->run.description ?: ""),
		             .objective = xstrdup(profile->run.objective),
		             .trials = profile->run.trials,
		             .trials_max = profile->run.adds_trials ? profile->run.trials_max : 0,
		             .settings = profile_to_json(profile) },
		.costs = schema_clone(&model_costs_schema, &profile->costs),
		.platform = platform_of_machine(plan->machine),
		.tiers = tiers_of(plan, storage),
		.device = schema_clone(&planned_device_schema, profile->device),
		.background = schema_clone(&fio_job_schema, profile->background),
	};
	schema_copy(&app_metrics_schema, &profile->app_metrics, &manifest.facts.app_metrics);
	for (size_t i = 0; i < profile->cell_count; i++)
		*APPEND(manifest.cells, manifest.cell_count) = cell_of(plan, i);
	for_each(check, profile->checks, profile->check_count)
		schema_copy(&planned_check_schema, check,
		            APPEND(manifest.checks, manifest.check_count));
	return manifest;
}
