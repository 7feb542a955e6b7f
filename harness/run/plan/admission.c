#include "run/plan/admission.h"

#include "sys/knob.h"
#include "sys/process/cgroup.h"
#include "sys/process/spawn.h"

#define WORKER_OVERHEAD (8 * MIB)
#define WORKER_OVERHEAD_SHARE 0.01 /* page tables and buffers */

const struct node *node_hidden_by_cpuset(const struct plan *plan)
{
	for_each_node(node, &plan->machine->topology)
		if (node->forbidden && node->bytes && !node->has_cpus && node->kind != NODE_GPU)
			return node;
	return NULL;
}

static char *why_no_slow_tier(const struct plan *plan)
{
	const struct node *hidden = node_hidden_by_cpuset(plan);

	if (hidden)
		return xasprintf("this process's cpuset excludes node %d; run outside that cpuset",
		                 hidden->id);
	return xstrdup("this machine has no slow memory tier; use --lab to emulate one, or name "
	               "its nodes with tiers.slow_nodes");
}

static char *why_not_fio(const struct plan *plan)
{
	auto_free char *program = spawn_find_program("fio");

	if (!plan->ssd)
		return xstrdup("no drive is under test; set tiers.ssd to a folder on the drive "
		               "that you want to measure");
	return program ? NULL : xstrdup("fio is not installed; install the package fio");
}

void admit_workload(const struct plan *plan, struct plan_cell *cell)
{
	if (cell->cell->type->pairing != PAIRING_NONE && !cell->cell->has_pair)
		cell->skip_reason =
			plan_has_tier(plan, TIER_SLOW)
				? xstrdup("no pair of a CPU node and a memory node matches this "
		                          "probe; change workload.cpu_node or workload.memory_node")
				: why_no_slow_tier(plan);
	else if (cell->spec.skip)
		cell->skip_reason = xstrdup(cell->spec.skip);
	else if (cell->spec.fio && !*plan->machine->root)
		cell->skip_reason = why_not_fio(plan);
}

static bool needs_change(const struct machine *machine, const struct policy_knob *setting)
{
	return setting->knob->scope != KNOB_SYSTEM ||
	       !knob_holds(setting->knob, machine_knob(machine, setting->knob), setting->value);
}

const char *why_no_demotion(const struct plan *plan)
{
	for_each_node(node, &plan->machine->topology)
		if (node->tier >= 0)
			return "the kernel does not rank the slow nodes in a lower tier, so "
			       "nothing would migrate; add that memory through dax/kmem, or use a "
			       "kernel that reads the firmware's HMAT table";
	if (!machine_knob(plan->machine, knob_find("demotion_enabled")))
		return "this kernel cannot demote, as it has no numa/demotion_enabled; "
		       "use Linux 6.1 or later";
	return "this kernel lists no memory tiers, so the target of demotion is unknown; use Linux "
	       "6.1 or later, or a kernel with memory tiers backported";
}

static char *why_not_tiering(const struct plan *plan, const struct policy *policy)
{
	const char *demotion = policy_knob_value(policy, "demotion_enabled");
	bool migrates = (demotion && text_equal(demotion, "y")) || policy_promotes(policy);
	bool needs_slow_tier = migrates || policy->placement == PLACEMENT_SLOW ||
	                       (policy->traits & TRAIT_NEEDS_SLOW_TIER);

	if (needs_slow_tier && !plan_has_tier(plan, TIER_SLOW))
		return why_no_slow_tier(plan);
	if (migrates && !plan->nodes.can_demote)
		return xstrdup(why_no_demotion(plan));
	return NULL;
}

static bool binds(const struct policy *policy)
{
	return policy->placement == PLACEMENT_FAST || policy->placement == PLACEMENT_SLOW;
}

static char *why_not_fitting(const struct plan_cell *cell)
{
	enum tier tier = cell->cell->policy.placement == PLACEMENT_FAST ? TIER_FAST : TIER_SLOW;
	double bytes = (double)cell->spec.bytes, room = (double)cell->bytes[tier];
	double needed =
		bytes * (1 + WORKER_OVERHEAD_SHARE) + (tier == TIER_FAST ? WORKER_OVERHEAD : 0);

	if (!binds(&cell->cell->policy) || needed <= room)
		return NULL;
	return xasprintf("the tables (%s) and the worker do not fit in the %s tier (%s)",
	                 units_bytes(bytes).text, tier_key(tier, "").text, units_bytes(room).text);
}

static bool has_knob(const struct machine *machine, const struct knob *knob)
{
	if (knob->scope == KNOB_SYSTEM)
		return machine_knob(machine, knob);
	return !knob->is_in_every_cgroup || cgroup_home_has(machine->root, knob->path);
}

static char *why_not_knobs(const struct plan *plan, const struct policy *policy)
{
	const struct machine *machine = plan->machine;

	for_each(setting, policy->knobs, policy->knob_count) {
		const struct knob *knob = setting->knob;

		if (!needs_change(machine, setting))
			continue;
		if (!machine->privileged)
			return xasprintf("setting %s needs root; use sudo or --lab",
			                 knob->option.name);
		if (knob->scope != KNOB_SYSTEM &&
		    !(knob->scope == KNOB_CGROUP ? machine->cgroup_memory : machine->cgroup_io))
			return xasprintf(
				"cgroup2 lacks the controller for %s; boot with cgroup_no_v1=all",
				knob->path);
		if (!has_knob(machine, knob))
			return xasprintf("this kernel has no %s; use a newer kernel, or one built "
			                 "with that feature",
			                 knob->path);
		if (knob->scope == KNOB_CGROUP_IO && !plan->ssd)
			return xasprintf("%s needs a drive; set tiers.ssd", knob->option.name);
	}
	return NULL;
}

static char *why_not_workload(const struct machine *machine, const struct cell *cell)
{
	bool is_placed = cell->policy.placement != PLACEMENT_FIRST_TOUCH;

	if (cell->type->is_probe && is_placed)
		return xstrdup(
			"a probe places its own memory; choose its node with workload.memory_node");
	if ((cell->policy.traits & TRAIT_NEEDS_ROWS) && !cell->type->has_rows)
		return xasprintf("this policy works on embedding rows, and the %s workload has "
		                 "none; use type = embedding",
		                 cell->type->name);
	if (cell->type->is_foreign && is_placed && !(machine->privileged && machine->cgroup_memory))
		return xstrdup("checking where a command's pages are needs a cgroup, which needs "
		               "root; use sudo or --lab");
	return NULL;
}

static char *why_unavailable(const struct policy *policy, const struct mechanism_site *site)
{
	char *reason = NULL;

	for_each(each, policy->mechanisms, policy->mechanism_count)
		if (!reason && each->mechanism->why_unavailable)
			reason = each->mechanism->why_unavailable(each->options, site);
	return reason;
}

void admit_policy(const struct plan *plan, struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	const struct mechanism_site site = {
		.machine = plan->machine,
		.cell = cell->cell,
		.spec = &cell->spec,
		.nodes = plan->nodes.of,
		.bytes = cell->bytes,
		.has_drive = plan_has_drive(plan),
	};
	/* They are asked in any case, so that `doctor --capture` saves the files that they read. */
	auto_free char *unavailable = why_unavailable(policy, &site);
	char *reason = why_not_tiering(plan, policy);

	reason = reason ?: why_not_fitting(cell);
	reason = reason ?: why_not_knobs(plan, policy);
	reason = reason ?: TAKE(unavailable);
	reason = reason ?: why_not_workload(plan->machine, cell->cell);
	if (binds(policy))
		cell->mechanisms.mode = PAGES_BIND;
	for_each(each, policy->mechanisms, policy->mechanism_count)
		if (!reason && each->mechanism->plan)
			reason = each->mechanism->plan(each->options, &site, &cell->mechanisms);
	cell->skip_reason = reason;
}

bool admitted_cell_changes_system(const struct plan *plan, const struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;

	for_each(setting, policy->knobs, policy->knob_count)
		if (needs_change(plan->machine, setting))
			return true;
	return (policy->traits & TRAIT_CHANGES_SYSTEM) || cell->mechanisms.changes.count ||
	       (cell->cell->type->is_foreign && cell->mechanisms.mode != PAGES_DEFAULT);
}
