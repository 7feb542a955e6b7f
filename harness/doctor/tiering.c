/* Which nodes a run would use, whether the kernel demotes between them, and which policies run. */
#include "doctor/doctor.h"
#include "model/record/survey.h"
#include "run/plan/admission.h"

/* The planner's own judgement, of a workload that fits anywhere. */
static void add_policy(const struct plan *plan, const struct cell *given,
                       const struct error *unplanned, struct capabilities *policies)
{
	CLEANUP(plan_cell_free) struct plan_cell cell = { given, .bytes = { GIB, GIB } };
	struct capability *policy = APPEND(policies->items, policies->count);
	char *separator;

	if (unplanned)
		cell.skip_reason = error_line(unplanned);
	else
		admit_policy(plan, &cell);
	policy->name = xstrdup(given->policy.name);
	policy->works = answer_of(!cell.skip_reason);
	if (!cell.skip_reason)
		return;

	/* A skip's reason is "cause; remedy". */
	policy->reason = TAKE(cell.skip_reason);
	separator = strstr(policy->reason, "; ");
	policy->remedy = xstrdup(separator ? separator + strlen("; ") : "choose another policy");
	if (separator)
		*separator = '\0';
}

static void explain_no_demotion(const struct plan *plan, struct notices *problems)
{
	const struct topology *topology = &plan->machine->topology;
	auto_free char *slow = idset_text(plan->nodes.of[TIER_SLOW]);
	bool ranked = false, unknown = false;

	for_each_node(node, topology) {
		ranked |= node->tier >= 0;
		unknown |= node->kind == NODE_UNKNOWN && node->bytes;
	}
	if (!*slow)
		notice_add(problems,
		           unknown ? "if a node of unknown kind is your slow memory, name it with "
		                     "--set tiers.slow_nodes=N"
		                   : "bring CXL memory online as its own NUMA node, or emulate a "
		                     "slow tier with 'tierbench run PROFILE --lab'",
		           "no slow memory tier was found");
	else if (!ranked)
		notice_add(
			problems,
			*plan->machine->root ? "use Linux 6.1 or later, or copy "
					       "/sys/devices/virtual/memory_tiering too"
					     : "use Linux 6.1 or later",
			"the kernel lists no memory tiers, so it may not demote pages to node %s",
			slow);
	else
		notice_add(problems,
		           "use Linux 6.10 or later with firmware that provides an HMAT table, or "
		           "have the firmware mark the memory special-purpose (EFI_MEMORY_SP) and "
		           "add it through dax/kmem; the policies slow-only and interleave work "
		           "without demotion",
		           "node %s is in the same memory tier as DRAM, so nothing is ever "
		           "demoted to it",
		           slow);
}

int doctor_add_tiering(const struct doctor *doctor, struct diagnosis *diagnosis, struct error *err)
{
	const struct topology *topology = &doctor->machine->topology;
	const struct cell *first = &doctor->profile->cells[0];
	/* That no drive has been named yet is no fault of the machine's. */
	CLEANUP(plan_free)
	struct plan plan = { doctor->profile, doctor->machine, .ssd = doctor->ssd ?: "" };
	int chosen = nodes_choose(&plan.nodes, topology, first, true, err);

	diagnosis->named_by_user =
		first->tiers.of[TIER_FAST].nodes || first->tiers.of[TIER_SLOW].nodes;
	for_each_node(node, topology)
		diagnosis->can_demote |= node_in_lower_tier(topology, node);
	if (diagnosis->named_by_user)
		diagnosis->can_demote = plan.nodes.can_demote;
	diagnosis->fast_nodes = node_ids_of(plan.nodes.of[TIER_FAST]);
	diagnosis->slow_nodes = node_ids_of(plan.nodes.of[TIER_SLOW]);

	if (chosen < 0)
		notice_add(&diagnosis->problems, err->remedy, "%s", err->what);
	else if (!plan.nodes.can_demote)
		explain_no_demotion(&plan, &diagnosis->problems);
	for_each(cell, doctor->profile->cells, doctor->profile->cell_count)
		add_policy(&plan, cell, chosen < 0 ? err : NULL, &diagnosis->policies);
	return chosen < 0 && err->status == STATUS_BAD_INPUT ? chosen : 0;
}
