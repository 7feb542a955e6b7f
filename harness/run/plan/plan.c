#include "run/plan/plan.h"

#include "base/units.h"
#include "model/fio.h"
#include "sys/process/spawn.h"

#define SWAP_SHARE_DEFAULT 2.5 /* past half full, the kernel starts to rewrite clean pages */
#define SWAP_MIN (16 * MIB)
#define PROBE_WARMUP_NS NS_PER_S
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
		    policy_needs_slow_tier(&cell->policy) || cell->policy.managed.on ||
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

	*bytes = json_is_object(recorded) && !(asked->size.given && asked->size.share == 0)
	                 ? doc_count(recorded, tier_key(tier, "_bytes").text)
	                 : plan_tier_bytes(asked, available);
	if (!asked->size.given)
		return 0;
	if (*bytes <= available)
		return plan->holds[tier] ? check_watermarks(plan, cell, tier, *bytes, err) : 0;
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

	/* A probe fits its node. One that pages out by itself does so only if it can. */
	if (cell->cell->type->is_probe) {
		if (plan->ssd && plan->machine->privileged &&
		    doc_count(cell->spec, "pageout_bytes"))
			plan->swap_bytes =
				MAX(plan->swap_bytes,
			            plan_swap_bytes(tiers, doc_count(cell->spec, "pageout_bytes")));
		return 0;
	}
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

/* What is free on its node is the probe's memory, or its tier's size if that is held to less. */
static void narrow_to_pair(const struct plan *plan, const struct plan_cell *cell,
                           const json_t *recorded, struct workload_context *context)
{
	const struct topology *topology = &plan->machine->topology;
	struct node_pair pair = cell->cell->pair;
	enum tier tier = nodes_tier_of(&plan->nodes, pair.memory);
	double bytes = (double)topology_node(topology, pair.memory)->available_bytes;
	size_t cpus, cores;

	if (tier < TIER_COUNT && plan->holds[tier])
		bytes *= (double)cell->bytes[tier] /
		         (double)topology_available_bytes(topology, plan->nodes.of[tier]);
	free(nodes_cpus_of(&plan->nodes, topology, pair.cpu, &cpus, &cores));
	context->memory_bytes = doc_count(recorded, "spec.node.free_bytes") ?: (uint64_t)bytes;
	context->cores = cores;
}

static char *why_not_probing(const struct plan *plan, const struct plan_cell *cell)
{
	const struct workload_type *type = cell->cell->type;
	auto_free char *fio = NULL;

	if (type->pairing != PAIRING_NONE && !cell->cell->has_pair)
		return xstrdup(hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW])
		                       ? "this machine has no slow memory tier; use --lab, or name "
		                         "one with tiers.slow_nodes"
		                       : "no pair of nodes fits it; change workload.cpu_node or "
		                         "workload.memory_node");
	if (doc_get(cell->spec, "skip"))
		return xstrdup(doc_text(cell->spec, "skip"));
	if (!doc_get(cell->spec, "data.fio") || *plan->machine->root)
		return NULL;
	fio = spawn_find_program("fio");
	if (!plan->ssd)
		return xstrdup("no drive is under test; set tiers.ssd to a folder on it");
	return fio ? NULL : xstrdup("fio is not installed; install the package fio");
}

static int plan_background(struct plan *plan, struct error *err)
{
	auto_words struct words argv = { 0 };

	if (!plan->profile->background)
		return 0;
	plan->file_bytes += doc_count(plan->profile->background, "file_bytes");
	if (*plan->machine->root)
		return 0;
	if (plan->ssd)
		return fio_command(plan->profile->background, 0, &argv, err);
	(void)fail_input(err, "background load needs a drive");
	return with_remedy(err, "name a folder on it with --set tiers.ssd=DIR");
}

static int plan_cell(struct plan *plan, struct plan_cell *cell, const json_t *recorded,
                     struct error *err)
{
	struct workload_context context = { .seed = plan->profile->run.seed,
		                            .cores = plan->nodes.core_count,
		                            .cache_bytes = plan->machine->topology.cache_bytes,
		                            .window_ns = plan->profile->run.duration_ns };

	for_each_tier(tier)
		TRY(size_tier(plan, cell->cell, recorded, tier, &cell->bytes[tier], err));
	context.memory_bytes = cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW];
	if (cell->cell->has_pair)
		narrow_to_pair(plan, cell, recorded, &context);
	TRY(workload_resolve(cell->cell->type, &cell->cell->workload, &context, &cell->spec, err));
	cell->skip_reason = why_not_probing(plan, cell);
	if (!cell->skip_reason) {
		TRY(check_workload(plan, cell, err));
		plan_policy(plan, cell);
	}
	if (cell->skip_reason)
		return 0;
	plan->changes_system |= plan_policy_changes_system(plan, cell);
	plan->observes |= doc_get(cell->spec, "observed") != NULL;
	plan->file_bytes = MAX(plan->file_bytes, doc_count(cell->spec, "file_bytes") +
	                                                 managed_log_bytes(&cell->managed));
	plan->closes_other_slow |= plan->holds[TIER_FAST] && plan_cell_demotes(plan, cell) &&
	                           !hwloc_bitmap_iszero(plan->nodes.other_slow);
	return cell->cell->policy.managed.on ? 0 : plan_swap(plan, cell, err);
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

int plan_bind(struct profile *profile, const struct machine *machine, struct error *err)
{
	CLEANUP(node_choice_free) struct node_choice nodes = { 0 };
	CLEANUP(pairs_free) struct node_pairs pairs = { 0 };
	bool has_probes = false;

	for (size_t i = 0; i < profile->cell_count; i++)
		has_probes |= profile->cells[i].type->pairing != PAIRING_NONE;
	if (!has_probes)
		return 0;
	TRY(nodes_choose(&nodes, &machine->topology, &profile->cells[0], plan_confines(profile),
	                 err));
	nodes_list_pairs(&nodes, &machine->topology, plan_confines(profile), &pairs);
	return profile_bind(profile, &pairs, err);
}

struct run_section plan_cell_timing(const struct plan *plan, const struct plan_cell *cell)
{
	struct run_section timing = plan->profile->run;

	if (cell->cell->type->is_probe && timing.warmup_ns == OPTION_AUTO)
		timing.warmup_ns = PROBE_WARMUP_NS;
	if (doc_count(cell->spec, "duration_ns")) {
		timing.duration_ns = doc_count(cell->spec, "duration_ns");
		timing.steps = 0;
	}
	return timing;
}

/* A managed store keeps to the tiers' sizes by itself. */
static bool needs_balloons(const struct profile *profile)
{
	for (size_t i = 0; i < profile->cell_count; i++)
		if (!profile->cells[i].policy.managed.on)
			return true;
	return false;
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
		plan->holds[tier] = tiers->of[tier].size.given && needs_balloons(profile) &&
		                    !hwloc_bitmap_iszero(plan->nodes.of[tier]);
	TRY(check_requirements(plan, err));
	TRY(size_accelerator(plan, err));
	for (size_t i = 0; i < profile->cell_count; i++) {
		plan->cells[i].cell = &profile->cells[i];
		TRY(plan_cell(plan, &plan->cells[i],
		              json_array_get(doc_get(request->resumed, "cells"), i), err));
	}
	TRY(plan_background(plan, err));
	order_trials(plan);
	if (!plan->trial_count) {
		error_set(err,
		          hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW]) ? PLAN_NEEDS_TIERS
		                                                         : -ENOTSUP,
		          STATUS_CANNOT_RUN, "no %s can run here; %s: %s",
		          profile->cells[0].type->is_probe ? "probe" : "policy",
		          profile->cells[0].type->is_probe ? profile->cells[0].workload_name
		                                           : profile->cells[0].policy.name,
		          plan->cells[0].skip_reason);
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
