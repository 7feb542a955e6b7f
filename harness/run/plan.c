#include "run/plan.h"

#include "base/units.h"

#define SWAP_SHARE_DEFAULT 2.5 /* past half full, the kernel starts to rewrite clean pages */
#define SWAP_MIN (16 * MIB)
#define TRIALS_MAX 1000000

uint64_t plan_tier_bytes(const struct tier_request *asked, uint64_t available_bytes)
{
	uint64_t bytes =
		asked->size.given ? amount_of(&asked->size, available_bytes) : available_bytes;

	if (asked->size.share > 0)
		bytes = MIN(bytes - bytes % MIB, asked->max_bytes ?: UINT64_MAX);
	return bytes;
}

uint64_t plan_swap_bytes(const struct tiers_section *tiers, uint64_t workload_bytes)
{
	struct amount amount =
		tiers->swap.given ? tiers->swap : (struct amount){ .share = SWAP_SHARE_DEFAULT };
	uint64_t bytes = amount_of(&amount, workload_bytes);

	return bytes ? MAX(bytes, SWAP_MIN) : 0;
}

bool plan_confines(const struct profile *profile)
{
	for (const struct cell *cell = profile->cells; cell < profile->cells + profile->cell_count;
	     cell++) {
		for_each_tier(tier)
			if (tiers_mention(&cell->tiers, tier))
				return true;
		if (cell->policy.knob_count || policy_has_controller(&cell->policy) ||
		    policy_needs_slow_tier(&cell->policy) ||
		    cell->policy.placement != PLACEMENT_FIRST_TOUCH || cell->type->needs_slow_tier)
			return true;
	}
	return profile->run.require != REQUIRE_NOTHING;
}

static int check_requirements(const struct plan *plan, struct error *err)
{
	const struct profile *profile = plan->profile;
	bool needs_slow = profile->run.require != REQUIRE_NOTHING, needs_pool = false;

	for (const struct cell *cell = profile->cells; cell < profile->cells + profile->cell_count;
	     cell++) {
		needs_slow |= cell->type->needs_slow_tier ||
		              amount_of(&cell->tiers.of[TIER_SLOW].size, GIB) > 0;
		needs_pool |= amount_of(&cell->tiers.of[TIER_POOL].size, GIB) > 0;
	}
	if (needs_slow && hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW])) {
		error_set(err, PLAN_NEEDS_TIERS, STATUS_CANNOT_RUN,
		          "%s needs a slow memory tier, and this machine has none", profile->name);
		return with_remedy(err, "if it does have one, name it with tiers.slow_nodes");
	}
	if (needs_pool && hwloc_bitmap_iszero(plan->nodes.of[TIER_POOL])) {
		error_set(err, PLAN_NEEDS_TIERS, STATUS_CANNOT_RUN,
		          "%s needs a pool beyond the slow tier, and this machine has none",
		          profile->name);
		return with_remedy(err, "if it does have one, name it with tiers.pool_nodes");
	}
	if (profile->run.require == REQUIRE_DEMOTION && !plan->nodes.can_demote) {
		error_set(err, PLAN_NEEDS_TIERS, STATUS_CANNOT_RUN,
		          "%s needs demotion, and the kernel puts the slow nodes in no lower tier",
		          profile->name);
		return with_remedy(
			err, "add that memory through dax/kmem, or use a kernel that reads HMAT");
	}
	if (plan_holds_any(plan) && !plan->machine->privileged) {
		(void)fail_host(err, "holding a tier to a size needs root");
		return with_remedy(err, "use sudo or --lab, or drop tiers.fast and tiers.slow");
	}
	return 0;
}

/* Reclaim keeps a node between its watermarks, so a tier inside that gap has no real size. */
static int check_watermarks(const struct plan *plan, const struct cell *cell, enum tier tier,
                            uint64_t bytes, struct error *err)
{
	double factor =
		strtod(policy_knob_value(&cell->policy, "watermark_scale_factor") ?: "0", NULL);
	const struct label key = tier_key(tier, "");
	double gap = 0;

	for_each_node(node, &plan->machine->topology)
		if (idset_has(plan->nodes.of[tier], node->id))
			gap += fmax((double)node->watermark_gap_bytes,
			            2 * (double)node->bytes * factor / 1e4);
	if (!bytes || (double)bytes >= gap)
		return 0;
	(void)fail_host(err,
	                "tiers.%s is %s, which is too small for its nodes' watermarks: under %s "
	                "they are %s apart",
	                key.text, units_bytes((double)bytes).text, cell->policy.name,
	                units_bytes(gap).text);
	(void)with_remedy(err, "ask for several times that, or lower vm.watermark_scale_factor and "
	                       "vm.min_free_kbytes");
	return settings_blame(&cell->tier_settings, key.text, err);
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

static int size_accelerator(struct plan *plan, struct error *err)
{
	uint64_t available =
		topology_available_bytes(&plan->machine->topology, plan_accelerator_nodes(plan));

	for (size_t i = 0; i < plan->profile->cell_count; i++) {
		const struct cell *cell = &plan->profile->cells[i];

		plan->accelerator_bytes =
			MAX(plan->accelerator_bytes, cell->tiers.accelerator_bytes);
		if (plan->accelerator_bytes <= available)
			continue;
		(void)fail_host(err,
		                "tiers.accelerator asks for %s, and its nodes have %s available",
		                units_bytes((double)plan->accelerator_bytes).text,
		                units_bytes((double)available).text);
		(void)with_remedy(err, "ask for less");
		return settings_blame(&cell->tier_settings, "accelerator", err);
	}
	return 0;
}

/* A resumed run keeps the sizes that it began with, though what is free has changed. */
static int size_tier(const struct plan *plan, const struct cell *cell, const json_t *recorded,
                     enum tier tier, uint64_t *bytes, struct error *err)
{
	const struct tier_request *asked = &cell->tiers.of[tier];
	const struct label key = tier_key(tier, "");
	uint64_t available = plan_available_bytes(plan, tier);

	*bytes = recorded ? doc_count(recorded, tier_key(tier, "_bytes").text)
	                  : plan_tier_bytes(asked, available);
	if (!asked->size.given)
		return 0;
	if (*bytes <= available)
		return check_watermarks(plan, cell, tier, *bytes, err);
	(void)fail_host(err, "tiers.%s asks for %s, and those nodes have %s available", key.text,
	                units_bytes((double)*bytes).text, units_bytes((double)available).text);
	(void)with_remedy(err, "ask for less, or free some memory");
	return settings_blame(&cell->tier_settings, key.text, err);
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

static int plan_swap(struct plan *plan, const struct plan_cell *cell, struct error *err)
{
	const struct tiers_section *tiers = &cell->cell->tiers;
	uint64_t memory = plan_cell_memory_bytes(cell);
	/* A program of unknown size is taken to fill the tiers that are held for it. */
	uint64_t bytes = workload_memory_bytes(cell->spec) ?: plan->holds[TIER_FAST] ? memory : 0;
	uint64_t swap_bytes = plan_swap_bytes(tiers, bytes);
	bool needed =
		swap_bytes && (bytes > memory || tiers->swap.given || cell->cell->type->needs_swap);

	/* A plan for another machine is of use before its folder has been chosen. */
	if (needed && !plan->ssd && *plan->machine->root) {
		plan->swap_bytes = MAX(plan->swap_bytes, swap_bytes);
		return 0;
	}
	if (needed && (!plan->ssd || !plan->machine->privileged)) {
		if (bytes > memory)
			(void)fail_host(err,
			                "the workload (%s) is larger than its memory (%s), so it "
			                "needs a swap file",
			                units_bytes((double)bytes).text,
			                units_bytes((double)memory).text);
		else
			(void)fail_host(err, "this run needs a swap file");
		if (!plan->machine->privileged)
			return with_remedy(
				err, "run as root with tiers.ssd set, or lower workload.size");
		(void)with_remedy(err,
		                  "name a folder on the drive under test with --set tiers.ssd=DIR");
		return as_input_error(err);
	}
	if (plan->ssd && plan->machine->privileged && (needed || plan->confined || tiers->ssd))
		plan->swap_bytes = MAX(plan->swap_bytes, swap_bytes);
	return 0;
}

static int check_workload(const struct plan *plan, const struct plan_cell *cell, struct error *err)
{
	const struct cell *given = cell->cell;
	uint64_t accelerator_bytes = given->tiers.accelerator_bytes;

	if (doc_flag(cell->spec, "needs_slow_tier") &&
	    hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW])) {
		error_set(err, PLAN_NEEDS_TIERS, STATUS_CANNOT_RUN,
		          "the workload needs a slow memory tier, and this machine has none");
		return with_remedy(err, "if it does have one, name it with tiers.slow_nodes");
	}
	if (doc_count(cell->spec, "file_bytes") && !plan->ssd && !*plan->machine->root) {
		(void)fail_input(err, "the workload needs a file on the drive under test");
		return with_remedy(err, "name a folder there with --set tiers.ssd=DIR");
	}
	if (!accelerator_bytes ||
	    (given->type->has_rows &&
	     (double)accelerator_bytes >=
	             WORKLOAD_CACHE_WAYS * (WORKLOAD_CACHE_TAG_BYTES +
	                                    given->type->describe_step(cell->spec).lookup_bytes)))
		return 0;
	if (given->type->has_rows)
		(void)fail_input(err, "the accelerator has no room for %d rows",
		                 WORKLOAD_CACHE_WAYS);
	else
		(void)fail_input(err, "the %s workload has no rows for an accelerator to cache",
		                 given->type->name);
	(void)with_remedy(err, "%s tiers.accelerator", given->type->has_rows ? "raise" : "remove");
	return settings_blame(&given->tier_settings, "accelerator", err);
}

static int plan_cell(struct plan *plan, struct plan_cell *cell, const json_t *recorded,
                     struct error *err)
{
	struct workload_context context = { .seed = plan->profile->run.seed,
		                            .cores = plan->nodes.core_count };

	for_each_tier(tier)
		TRY(size_tier(plan, cell->cell, recorded, tier, &cell->bytes[tier], err));
	context.memory_bytes = cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW];
	TRY(workload_resolve(cell->cell->type, &cell->cell->workload, &context, &cell->spec, err));
	TRY(check_workload(plan, cell, err));
	plan_policy(plan, cell);
	if (cell->skip_reason)
		return 0;
	plan->changes_system |= plan_policy_changes_system(plan, cell);
	plan->observes |= doc_get(cell->spec, "observed") != NULL;
	plan->file_bytes = MAX(plan->file_bytes, doc_count(cell->spec, "file_bytes"));
	plan->closes_other_slow |= plan->holds[TIER_FAST] && plan_cell_demotes(plan, cell) &&
	                           !hwloc_bitmap_iszero(plan->nodes.other_slow);
	return plan_swap(plan, cell, err);
}

/*
 * Cells with the same tier sizes run together, so the balloons inflate once for each size. Within
 * such a group each round starts one cell later, so that no policy always follows the same one.
 */
static void order_trials(struct plan *plan)
{
	size_t count = plan->profile->cell_count;
	auto_free size_t *group = xcalloc(count, sizeof(*group));
	auto_free bool *ordered = xcalloc(count, sizeof(*ordered));

	for (size_t first = 0; first < count; first++) {
		size_t members = 0;

		for (size_t i = first; i < count; i++) {
			if (ordered[i] || plan->cells[i].skip_reason ||
			    memcmp(plan->cells[i].bytes, plan->cells[first].bytes,
			           sizeof(plan->cells->bytes)) != 0)
				continue;
			ordered[i] = true;
			group[members++] = i;
		}
		for (uint64_t round = 0; members && round < plan->profile->run.trials; round++)
			for (size_t i = 0; i < members; i++)
				*APPEND(plan->trials, plan->trial_count) =
					(struct plan_trial){ group[(i + round) % members], round };
	}
}

static size_t open_nodes(const struct topology *topology)
{
	size_t count = 0;

	for_each_node(node, topology)
		count += !node->forbidden;
	return count;
}

int plan_make(struct plan *plan, const struct plan_request *request, struct error *err)
{
	const struct profile *profile = request->profile;
	const struct machine *machine = request->machine;
	/* A sweep changes only the sizes of [tiers], so the first cell speaks for the rest. */
	const struct tiers_section *tiers = &profile->cells[0].tiers;

	*plan = (struct plan){
		.profile = profile,
		.machine = machine,
		.cells = xcalloc(profile->cell_count, sizeof(*plan->cells)),
		.ssd = tiers->ssd ?: request->default_ssd,
		.confined = plan_confines(profile),

	};
	if (profile->cell_count * profile->run.trials > TRIALS_MAX) {
		(void)fail_input(err, "the run would have more than %d trials", TRIALS_MAX);
		return with_remedy(err, "lower run.trials, or sweep less");
	}
	TRY(nodes_choose(&plan->nodes, &machine->topology, &profile->cells[0], plan->confined,
	                 err));
	for_each_tier(tier)
		plan->holds[tier] =
			tiers->of[tier].size.given && !hwloc_bitmap_iszero(plan->nodes.of[tier]);
	TRY(check_requirements(plan, err));
	TRY(size_accelerator(plan, err));
	for (size_t i = 0; i < profile->cell_count; i++) {
		plan->cells[i].cell = &profile->cells[i];
		TRY(plan_cell(plan, &plan->cells[i],
		              json_array_get(doc_get(request->resumed, "cells"), i), err));
	}
	order_trials(plan);
	if (!plan->trial_count) {
		error_set(err,
		          hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW]) ? PLAN_NEEDS_TIERS
		                                                         : -ENOTSUP,
		          STATUS_CANNOT_RUN, "no policy can run here; %s: %s",
		          profile->cells[0].policy.name, plan->cells[0].skip_reason);
		return error_code(err);
	}
	/* With several nodes, the cgroup that closes the others is a change too. */
	plan->changes_system |= plan_holds_any(plan) || plan->swap_bytes ||
	                        (plan->confined && !plan->observes && machine->privileged &&
	                         open_nodes(&machine->topology) > 1);
	return 0;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; plan->cells && i < plan->profile->cell_count; i++) {
		json_decref(plan->cells[i].spec);
		free(plan->cells[i].skip_reason);
	}
	free(plan->cells);
	free(plan->trials);
	node_choice_free(&plan->nodes);
	*plan = (struct plan){ 0 };
}
