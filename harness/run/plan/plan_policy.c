/* Whether a cell's policy can run on the machine, and with what placement. */
#include "base/units.h"
#include "run/plan/plan.h"
#include "sys/knob.h"

#define WORKER_OVERHEAD (8 * MIB)
#define WORKER_OVERHEAD_SHARE 0.01 /* page tables and buffers */
#define LARGEST_WEIGHT 16.0

static const char *knob_reading(const struct plan *plan, const struct knob *knob)
{
	return json_string_value(json_object_get(plan->machine->knobs, knob->option.name));
}

bool plan_cell_has(const struct plan *plan, const struct plan_cell *cell, const char *knob_name)
{
	const struct knob *knob = knob_find(knob_name);
	const char *value = policy_knob_value(&cell->cell->policy, knob->option.name);

	return value ? text_equal(value, "y") : knob_holds(knob, knob_reading(plan, knob), "y");
}

static bool needs_change(const struct plan *plan, const struct policy_knob *setting)
{
	return setting->knob->scope != KNOB_SYSTEM ||
	       !knob_holds(setting->knob, knob_reading(plan, setting->knob), setting->value);
}

bool plan_policy_changes_system(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;

	for (size_t i = 0; i < policy->knob_count; i++)
		if (needs_change(plan, &policy->knobs[i]))
			return true;
	return cell->mode == PAGES_WEIGHTED_INTERLEAVE || policy->tmo.on || policy->damon.on ||
	       (cell->cell->type->is_foreign && cell->mode != PAGES_DEFAULT);
}

static char *why_not_tiering(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const char *demotion = policy_knob_value(policy, "demotion_enabled");
	bool migrates = (demotion && text_equal(demotion, "y")) || policy_promotes(policy);

	if ((migrates || policy_needs_slow_tier(policy)) &&
	    hwloc_bitmap_iszero(plan->nodes.of[TIER_SLOW]))
		return xstrdup("this machine has no slow memory tier; use --lab, or name one with "
		               "tiers.slow_nodes");
	if (migrates && !plan->nodes.can_demote)
		return xstrdup("the kernel puts the slow nodes in no lower tier, so nothing would "
		               "migrate; "
		               "add that memory through dax/kmem, or use a kernel that reads HMAT");
	return NULL;
}

static char *why_not_fitting(UNUSED const struct plan *plan, const struct plan_cell *cell)
{
	double bytes = doc_number(cell->spec, "bytes"),
	       needed = bytes * (1 + WORKER_OVERHEAD_SHARE);
	int placement = cell->cell->policy.placement;
	bool fast = placement == PLACEMENT_FAST;
	double room = (double)(fast ? cell->bytes[TIER_FAST] : cell->bytes[TIER_SLOW]);

	if ((!fast && placement != PLACEMENT_SLOW) || needed + (fast ? WORKER_OVERHEAD : 0) <= room)
		return NULL;
	return xasprintf("the tables (%s) and the worker do not fit in the %s tier (%s)",
	                 units_bytes(bytes).text, fast ? "fast" : "slow", units_bytes(room).text);
}

static char *why_not_knobs(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const struct machine *machine = plan->machine;

	for (const struct policy_knob *setting = policy->knobs;
	     setting < policy->knobs + policy->knob_count; setting++) {
		const struct knob *knob = setting->knob;

		if (!needs_change(plan, setting))
			continue;
		if (!machine->privileged)
			return xasprintf("setting %s needs root; use sudo or --lab",
			                 knob->option.name);
		if (knob->scope == KNOB_SYSTEM && !knob_reading(plan, knob))
			return xasprintf(
				"this kernel has no %s; use a newer one, or one built with it",
				knob->path);
		if (knob->scope != KNOB_SYSTEM &&
		    !(knob->scope == KNOB_CGROUP ? machine->cgroup_memory : machine->cgroup_io))
			return xasprintf(
				"cgroup2 lacks the controller for %s; boot with cgroup_no_v1=all",
				knob->path);
		if (knob->scope == KNOB_CGROUP_IO && !plan->ssd)
			return xasprintf("%s needs a drive; set tiers.ssd", knob->option.name);
	}
	return NULL;
}

static char *why_not_controllers(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const struct machine *machine = plan->machine;
	const char *name = policy->tmo.on ? "tmo" : "throttling";

	if (!policy->tmo.on && !policy->throttle.on)
		return NULL;
	if (!machine->privileged)
		return xasprintf("%s needs a swap file, and so root; use sudo or --lab", name);
	if (policy->tmo.on && !machine->cgroup_memory)
		return xstrdup("tmo needs cgroup2's memory controller; boot with cgroup_no_v1=all");
	if (policy->tmo.on && !machine->psi)
		return xstrdup("tmo needs pressure stall information; boot with psi=1");
	/* A plan for another machine is of use before its folder has been chosen. */
	return plan->ssd || *machine->root ? NULL
	                                   : xasprintf("%s needs a drive; set tiers.ssd", name);
}

static char *why_not_damon(const struct plan *plan, const struct plan_cell *cell)
{
	const struct machine *machine = plan->machine;

	if (!cell->cell->policy.damon.on)
		return NULL;
	if (machine->damon == DAMON_ABSENT)
		return xstrdup("this kernel's DAMON cannot migrate; use Linux 6.11 or later, with "
		               "CONFIG_DAMON_PADDR and CONFIG_DAMON_SYSFS");
	if (machine->damon == DAMON_TAKEN)
		return xstrdup("another program has set DAMON up; stop it, and write 0 "
		               "to " DAMON_COUNT_FILE);
	if (!machine->privileged)
		return xstrdup("DAMON needs root; use sudo or --lab");
	return machine->cgroup_memory ? NULL
	                              : xstrdup("damon needs cgroup2's memory controller; boot "
	                                        "with cgroup_no_v1=all");
}

static char *why_not_workload(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const struct workload_type *type = cell->cell->type;
	const char *huge_pages = doc_text(cell->spec, "huge_pages");

	if (type->is_probe && policy->placement != PLACEMENT_FIRST_TOUCH)
		return xstrdup(
			"a probe places its own memory; choose its node with workload.memory_node");
	if (policy_has_store(policy) && !type->has_rows)
		return xasprintf(
			"it works on rows, and the %s workload has none; use type = embedding",
			type->name);
	if (policy->hints.kind == HINTS_MOVE && *huge_pages && !text_equal(huge_pages, "no"))
		return xstrdup("move_pages does not say when it moved a whole huge page, so its "
		               "bytes could not be counted; set huge_pages = no");
	if (policy->hints.kind == HINTS_ADVISE && policy->hints.after_use && *huge_pages &&
	    !text_equal(huge_pages, "no"))
		return xstrdup("MADV_COLD would split every huge page; set huge_pages = no, or "
		               "hint_after_use = no");
	if (policy->damon.on &&
	    (policy->segment.on || doc_flag(cell->spec, "needs_slow_tier") || type->is_probe))
		return xstrdup("DAMON moves pages even if they are bound or locked; use it without "
		               "a segment, direct ingest or a probe");
	if (type->is_foreign && policy->placement != PLACEMENT_FIRST_TOUCH &&
	    !(plan->machine->privileged && plan->machine->cgroup_memory))
		return xstrdup(
			"only a cgroup can show where a command's pages are; use sudo or --lab");
	return NULL;
}

static double mean_bandwidth(const struct topology *topology, hwloc_const_bitmap_t nodes)
{
	double sum = 0;

	for_each_id(id, nodes)
		sum += topology_node(topology, id)->bandwidth_bytes_per_s;
	return sum / hwloc_bitmap_weight(nodes);
}

/* The smallest whole weights that are within 5% of the ratio, or else the nearest ones. */
static void set_weights(struct plan_cell *cell, double fast, double slow)
{
	double ratio = fmin(fmax(fast, slow) / fmin(fast, slow), 255), smaller = 1;

	while ((smaller + 1) * ratio <= LARGEST_WEIGHT &&
	       fabs(round(smaller * ratio) / (smaller * ratio) - 1) > 0.05)
		smaller++;
	cell->fast_weight = (unsigned int)(fast >= slow ? round(smaller * ratio) : smaller);
	cell->slow_weight = (unsigned int)(fast >= slow ? smaller : round(smaller * ratio));
}

static char *plan_interleave(const struct plan *plan, struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const struct node_choice *nodes = &plan->nodes;
	double fast = mean_bandwidth(&plan->machine->topology, nodes->of[TIER_FAST]);
	double slow = mean_bandwidth(&plan->machine->topology, nodes->of[TIER_SLOW]);

	cell->mode = PAGES_INTERLEAVE;
	cell->fast_weight = cell->slow_weight = 1;
	if (!plan->machine->weighted_interleave || !plan->machine->privileged)
		return policy->fast_weight == policy->slow_weight
		               ? NULL
		               : xstrdup("weighted interleaving needs root, and Linux 6.9 or "
		                         "later");

	cell->mode = PAGES_WEIGHTED_INTERLEAVE;
	if (policy->weighting == WEIGHTING_GIVEN) {
		cell->fast_weight = policy->fast_weight;
		cell->slow_weight = policy->slow_weight;
	} else if (policy->weighting == WEIGHTING_BANDWIDTH && !isnan(fast + slow)) {
		set_weights(cell, fast, slow);
	} else {
		set_weights(
			cell,
			(double)cell->bytes[TIER_FAST] / hwloc_bitmap_weight(nodes->of[TIER_FAST]),
			(double)cell->bytes[TIER_SLOW] / hwloc_bitmap_weight(nodes->of[TIER_SLOW]));
	}
	return NULL;
}

void plan_policy(const struct plan *plan, struct plan_cell *cell)
{
	static char *(*const objections[])(const struct plan *, const struct plan_cell *) = {
		why_not_tiering,     why_not_fitting, why_not_knobs,
		why_not_controllers, why_not_damon,   why_not_workload,
	};
	int placement = cell->cell->policy.placement;

	for (size_t i = 0; i < ARRAY_SIZE(objections) && !cell->skip_reason; i++)
		cell->skip_reason = objections[i](plan, cell);
	if (cell->cell->policy.managed.on && !cell->skip_reason)
		cell->skip_reason = plan_managed(plan, cell);
	if (placement == PLACEMENT_INTERLEAVE && !cell->skip_reason)
		cell->skip_reason = plan_interleave(plan, cell);
	else if (placement == PLACEMENT_FAST || placement == PLACEMENT_SLOW)
		cell->mode = PAGES_BIND;
}
