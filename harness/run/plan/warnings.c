#include "run/plan/warnings.h"

#include <inttypes.h>

#include "run/notices.h"

#define OTHERS_SHARE 0.1
#define OTHERS_MIN (24.0 * MIB)

void plan_notice_left_out(const struct plan *plan, struct notices *notices)
{
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	auto_free char *list = NULL;

	for_each_node(node, &plan->machine->topology)
		if (nodes_leave_out(&plan->nodes, node))
			idset_add(nodes, node->id);
	list = idset_text(nodes);
	if (!hwloc_bitmap_iszero(nodes))
		notice_add(notices,
		           "to use such a node as slow memory, name it in tiers.slow_nodes (a "
		           "GPU's memory cannot be used)",
		           "these nodes are left out, because they are GPU memory or of unknown "
		           "kind: %s",
		           list);
}

static void notice_nodes(const struct plan *plan, struct notices *notices)
{
	const struct topology *topology = &plan->machine->topology;
	double others = 0, tiers = (double)plan_cell_memory_bytes(&plan->cells[0]);
	bool guessed = plan->confined && !plan->profile->cells[0].tiers.of[TIER_SLOW].nodes &&
	               topology->cpus[0].socket != topology->cpus[topology->cpu_count - 1].socket;

	for_each_node(node, topology) {
		enum tier tier = nodes_tier_of(&plan->nodes, node->id);

		if (tier < TIER_COUNT && plan->holds[tier])
			others += node->anonymous_bytes;
		if (tier == TIER_SLOW && guessed && node->socket < 0)
			notice_add(notices,
			           "if it is on another socket than the fast tier, choose the slow "
			           "nodes with tiers.slow_nodes",
			           "cannot tell which socket node %d is on", node->id);
	}
	if (others > fmax(OTHERS_SHARE * tiers, OTHERS_MIN))
		notice_add(notices, "stop those programs, or use larger tiers",
		           "other programs have %s on the tiers' nodes, and if that memory is "
		           "demoted or swapped, the workload gets more than the tier sizes",
		           units_bytes(others).text);
}

/* Linux 6.16 to 6.19 swap instead of demoting if the nearest slow node is outside the cpuset. */
static void notice_vetoed_demotion(const struct plan *plan, struct notices *notices)
{
	const struct machine *machine = plan->machine;

	if (!machine->cpuset_vetoes_demotion || machine->cpuset_confines_demotion)
		return;
	for_each_node(node, &machine->topology)
		if (idset_has(plan->nodes.other_slow, node->id) &&
		    idset_has(plan->nodes.of[TIER_FAST], node->nearest_cpu_node))
			notice_add(notices,
			           "add that node to tiers.slow_nodes, or use Linux 7.0 or later",
			           "this kernel swaps instead of demoting whenever it picks node "
			           "%d as the target, because that node is near the fast nodes but "
			           "not part of the run",
			           node->id);
}

void plan_warnings(const struct plan *plan, const struct estimate *estimate,
                   struct notices *notices)
{
	bool zswap_unasked = false, demotes = false, limits_writes = false;
	uint64_t threads = 0;

	for (size_t i = 0; i < plan->trial_count; i++) {
		const struct plan_cell *cell = &plan->cells[plan->trials[i].cell];

		zswap_unasked |= !policy_knob_value(&cell->cell->policy, "zswap_enabled") &&
		                 plan_cell_has(plan, cell, "zswap_enabled");
		demotes |= plan_cell_demotes(plan, cell);
		limits_writes |= policy_knob_value(&cell->cell->policy, "io_max_wbps") != NULL;
		threads = MAX(threads, cell->spec.threads);
	}
	if (plan->swap_bytes && zswap_unasked)
		notice_add(notices, "add --set policy.zswap_enabled=no",
		           "zswap is on, so every trial that swaps will be invalid");
	if (plan->swap_bytes && limits_writes)
		notice_add(notices, "to limit swapping, use the policy throttled",
		           "io_max_wbps does not limit writes to swap on Linux 6.12 and later");
	if (demotes)
		notice_vetoed_demotion(plan, notices);
	if (threads > plan->nodes.cpu_count)
		notice_add(notices, "lower workload.threads",
		           "%" PRIu64 " threads will share the run's %zu CPUs", threads,
		           plan->nodes.cpu_count);
	if (estimate->total.ns.least > (double)estimate_deadline_ns(plan))
		notice_add(notices, "raise run.deadline, or continue later with --resume",
		           "the deadline will stop the run before it finishes");
	if (estimate->total.write_bytes.most > (double)plan->profile->run.write_budget_bytes)
		notice_add(notices, "if it does, raise run.write_budget and add --resume",
		           "the write budget may stop the run before it finishes");
	notice_nodes(plan, notices);
	plan_notice_left_out(plan, notices);
	if (plan->swap_bytes)
		notices_of_swap(plan->machine, notices);
	notices_of_host(plan->machine, notices);
	notices_of_load(plan->machine, notices);
}
