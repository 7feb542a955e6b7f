#include "run/plan/planner.h"

#include "run/plan/admission.h"
#include "run/plan/sizes.h"

#define TRIALS_MAX 1000000

#define fail_no_tier(err, ...)                                                                     \
	(error_set(err, PLAN_NEEDS_TIERS, STATUS_CANNOT_RUN, __VA_ARGS__), PLAN_NEEDS_TIERS)

/* `key` is the one that would name such a tier. */
static int fail_lacking(const struct plan *plan, const char *who, const char *tier, const char *key,
                        struct error *err)
{
	const struct node *hidden = node_hidden_by_cpuset(plan);

	if (hidden) {
		(void)fail_host(err, "%s needs %s, but this process's cpuset excludes node %d", who,
		                tier, hidden->id);
		return with_remedy(err,
		                   "run outside that cpuset, or add the node to its cpuset.mems");
	}
	(void)fail_no_tier(err, "%s needs %s, and this machine has none", who, tier);
	return with_remedy(err, "if the machine does have one, name its nodes with tiers.%s", key);
}

static bool needs_balloons(const struct profile *profile)
{
	for_each(cell, profile->cells, profile->cell_count)
		if (!(cell->policy.traits & TRAIT_OWNS_MEMORY))
			return true;
	return false;
}

static int check_requirements(const struct plan *plan, struct error *err)
{
	const struct profile *profile = plan->profile;
	bool needs_slow = profile->run.require != REQUIRE_NOTHING, needs_pool = false;

	for_each(cell, profile->cells, profile->cell_count) {
		needs_slow |= cell->type->needs_slow_tier ||
		              amount_of(&cell->tiers.of[TIER_SLOW].size, GIB) > 0;
		needs_pool |= amount_of(&cell->tiers.of[TIER_POOL].size, GIB) > 0;
	}
	if (needs_slow && !plan_has_tier(plan, TIER_SLOW))
		return fail_lacking(plan, profile->name, "a slow memory tier", "slow_nodes", err);
	if (needs_pool && !plan_has_tier(plan, TIER_POOL))
		return fail_lacking(plan, profile->name, "a pool beyond the slow tier",
		                    "pool_nodes", err);
	if (profile->run.require == REQUIRE_DEMOTION && !plan->nodes.can_demote)
		return fail_no_tier(err, "%s needs demotion, but %s", profile->name,
		                    why_no_demotion(plan));
	if (plan_holds_any(plan) && !plan->machine->privileged) {
		(void)fail_host(err, "limiting the size of a memory tier needs root");
		return with_remedy(err, "use sudo or --lab, or remove tiers.fast and tiers.slow");
	}
	return 0;
}

static int check_accelerator(const struct plan_cell *cell, struct error *err)
{
	const struct cell *given = cell->cell;
	double set_bytes =
		WORKLOAD_CACHE_WAYS * (WORKLOAD_CACHE_TAG_BYTES + cell->spec.step.lookup_bytes);

	if (!given->type->has_rows) {
		(void)fail_input(err, "the %s workload has no rows for an accelerator to cache",
		                 given->type->name);
		(void)with_remedy(err, "remove tiers.accelerator");
	} else if ((double)given->tiers.accelerator_bytes < set_bytes) {
		(void)fail_input(err, "the accelerator is too small to hold %d rows",
		                 WORKLOAD_CACHE_WAYS);
		(void)with_remedy(err, "raise tiers.accelerator");
	} else {
		return 0;
	}
	return settings_blame(&given->tier_settings, "accelerator", err);
}

static int check_workload(const struct plan *plan, const struct plan_cell *cell, struct error *err)
{
	if ((cell->spec.needs_slow_tier || cell->spec.slow_start_share > 0) &&
	    !plan_has_tier(plan, TIER_SLOW))
		return fail_lacking(plan, "the workload", "a slow memory tier", "slow_nodes", err);
	if (cell->spec.file_bytes && !plan_has_drive(plan)) {
		(void)fail_input(err, "the workload needs a file on the drive under test");
		return with_remedy(err, "name a folder on that drive with --set tiers.ssd=DIR");
	}
	return cell->cell->tiers.accelerator_bytes ? check_accelerator(cell, err) : 0;
}

/* What is free on its node is the probe's memory, or its tier's size if that is held to less. */
static uint64_t probe_memory_bytes(const struct plan *plan, const struct plan_cell *cell)
{
	const struct topology *topology = &plan->machine->topology;
	int node = cell->cell->pair.memory;
	enum tier tier = nodes_tier_of(&plan->nodes, node);
	double bytes = (double)topology_node(topology, node)->available_bytes;

	if (tier < TIER_COUNT && plan->holds[tier])
		bytes *= (double)cell->bytes[tier] /
		         (double)topology_available_bytes(topology, plan->nodes.of[tier]);
	return (uint64_t)bytes;
}

/* `earlier_free_bytes` is what a probe had in the run that is resumed, or that of --like; or 0. */
static int resolve_workload(const struct plan *plan, struct plan_cell *cell,
                            uint64_t earlier_free_bytes, struct error *err)
{
	const struct cell *given = cell->cell;
	struct workload_context context = {
		.seed = plan->profile->run.seed,
		.memory_bytes = cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW],
		.cores = plan->nodes.core_count,
		.cache_bytes = plan->machine->topology.cache_bytes,
		.huge_page_bytes = plan->machine->topology.huge_page_bytes,
		.window_ns = plan->profile->run.duration_ns,
	};

	if (given->has_pair) {
		size_t cpus, cores;

		free(nodes_cpus_of(&plan->nodes, &plan->machine->topology, given->pair.cpu, &cpus,
		                   &cores));
		context.cores = cores;
		context.free_now_bytes = probe_memory_bytes(plan, cell);
		context.memory_bytes = earlier_free_bytes ?: context.free_now_bytes;
	}
	return workload_spec_resolve(given->type, &given->workload, &context, &cell->spec, err);
}

struct earlier_sizes earlier_sizes_of(const struct cell_facts *cell)
{
	struct earlier_sizes sizes = { .is_known = cell != NULL };

	if (cell)
		memcpy(sizes.tier_bytes, cell->bytes, sizeof(sizes.tier_bytes));
	if (cell && cell_is_reference(cell))
		sizes.tier_bytes[TIER_FAST] = cell->others_fast_bytes;
	if (cell && cell->spec.node)
		sizes.probe_free_bytes =
			cell->spec.node->sized_by_bytes ?: cell->spec.node->free_bytes;
	return sizes;
}

static int add_cell(struct plan *plan, struct plan_cell *cell, struct earlier_sizes earlier,
                    struct error *err)
{
	TRY(plan_size_tiers(plan, cell, earlier.is_known ? earlier.tier_bytes : NULL, err));
	TRY(resolve_workload(plan, cell, earlier.probe_free_bytes, err));
	admit_workload(plan, cell);
	if (!cell->skip_reason && cell->cell->policy.is_reference)
		plan_size_reference(plan, cell);
	if (cell->skip_reason)
		return 0;
	TRY(check_workload(plan, cell, err));
	admit_policy(plan, cell);
	if (cell->skip_reason)
		return 0;

	plan->changes_system |= admitted_cell_changes_system(plan, cell);
	plan->observes |= cell->spec.observed != NULL;
	plan->file_bytes =
		MAX(plan->file_bytes, cell->spec.file_bytes + cell->mechanisms.file_bytes);
	plan->closes_other_slow |= plan->holds[TIER_FAST] && plan_cell_demotes(plan, cell) &&
	                           !hwloc_bitmap_iszero(plan->nodes.other_slow) &&
	                           !plan->machine->cpuset_confines_demotion;
	return plan_size_swap(plan, cell, err);
}

static int add_background(struct plan *plan, const struct fio_job *job, struct error *err)
{
	auto_words struct words argv = { 0 };

	plan->file_bytes += job->file_bytes;
	if (*plan->machine->root)
		return 0;
	/* This finds out whether fio is there. */
	if (plan->ssd)
		return fio_job_command(job, 0, &argv, err);
	(void)fail_input(err, "background load needs a drive");
	return with_remedy(err, "name a folder on the drive with --set tiers.ssd=DIR");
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
		for (uint64_t round = 0; members && round < plan->profile->run.trials_max; round++)
			for (size_t i = 0; i < members; i++)
				*APPEND(plan->trials, plan->trial_count) =
					(struct plan_trial){ group[(i + round) % members], round };
	}
}

static int fail_all_skipped(const struct plan *plan, struct error *err)
{
	const struct cell *first = plan->cells[0].cell;
	bool is_probe = first->type->is_probe;

	error_set(err,
	          plan_has_tier(plan, TIER_SLOW) || plan->cells->spec.skip ? -ENOTSUP
	                                                                   : PLAN_NEEDS_TIERS,
	          STATUS_CANNOT_RUN, "no %s can run here; %s: %s", is_probe ? "probe" : "policy",
	          is_probe ? first->workload_name : first->policy.name, plan->cells[0].skip_reason);
	return error_code(err);
}

/* Whether the worker's cgroup is to keep it from some nodes. */
static bool closes_nodes(const struct plan *plan)
{
	size_t open_count = 0;

	for_each_node(node, &plan->machine->topology)
		open_count += !node->forbidden;
	return plan->confined && !plan->observes && plan->machine->privileged && open_count > 1;
}

int plan_bind(struct profile *profile, const struct machine *machine, struct error *err)
{
	CLEANUP(node_choice_free) struct node_choice nodes = { 0 };
	CLEANUP(pairs_free) struct node_pairs pairs = { 0 };
	bool has_probes = false;

	for_each(cell, profile->cells, profile->cell_count)
		has_probes |= cell->type->pairing != PAIRING_NONE;
	if (!has_probes)
		return 0;
	TRY(nodes_choose(&nodes, &machine->topology, &profile->cells[0], plan_confines(profile),
	                 err));
	nodes_list_pairs(&nodes, &machine->topology, plan_confines(profile), &pairs);
	return profile_bind(profile, &pairs, err);
}

int plan_make(struct plan *plan, const struct plan_request *request, struct error *err)
{
	const struct profile *profile = request->profile;
	/* A sweep changes only the sizes of [tiers], so the first cell speaks for the rest. */
	const struct tiers_section *tiers = &profile->cells[0].tiers;

	*plan = (struct plan){
		.profile = profile,
		.machine = request->machine,
		.cells = xcalloc(profile->cell_count, sizeof(*plan->cells)),
		.ssd = tiers->ssd ?: request->default_ssd,
		.confined = plan_confines(profile),
	};
	if (profile->cell_count * profile->run.trials_max > TRIALS_MAX) {
		(void)fail_input(err, "the run would have more than %d trials", TRIALS_MAX);
		return with_remedy(err, "lower run.%s, or sweep fewer values",
		                   profile->run.adds_trials ? "trials_max" : "trials");
	}
	TRY(nodes_choose(&plan->nodes, &plan->machine->topology, &profile->cells[0], plan->confined,
	                 err));
	for_each_tier(tier)
		plan->holds[tier] = tiers->of[tier].size.given && needs_balloons(profile) &&
		                    plan_has_tier(plan, tier);
	TRY(check_requirements(plan, err));
	TRY(plan_size_accelerator(plan, err));

	for (size_t i = 0; i < profile->cell_count; i++) {
		plan->cells[i].cell = &profile->cells[i];
		TRY(add_cell(plan, &plan->cells[i],
		             request->earlier ? request->earlier[i] : earlier_sizes_of(NULL), err));
	}
	if (profile->background)
		TRY(add_background(plan, profile->background, err));
	plan_scale_watermarks(plan);
	order_trials(plan);
	if (!plan->trial_count)
		return fail_all_skipped(plan, err);
	plan->changes_system |= plan_holds_any(plan) || plan->swap_bytes || closes_nodes(plan);
	return 0;
}
