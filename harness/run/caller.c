#include "run/caller.h"

#include "base/units.h"
#include "sys/memory/pages.h"
#include "sys/process/cgroup.h"

#define SUPERVISOR_BYTES (32.0 * MIB)

void caller_add_notices(const struct machine *machine, struct notices *notices)
{
	double limit = cgroup_limit_bytes(machine->root, NULL), bytes = 0;

	if (!*machine->root && pages_have_own_policy())
		notice_add(notices,
		           "start tierbench without numactl, and without NUMAPolicy in its systemd "
		           "unit",
		           "tierbench was started with a NUMA memory policy, which the workload "
		           "inherits unless the tiering policy places its pages");
	for_each_node(node, &machine->topology) {
		bytes += (double)node->available_bytes;
		if (node->forbidden && node->bytes)
			notice_add(notices,
			           "run outside that cpuset, or add the node to its cpuset.mems",
			           "this process's cpuset excludes node %d", node->id);
	}
	if (limit < bytes)
		notice_add(notices,
		           "if a run needs more, raise the memory limit of the systemd unit or the "
		           "container",
		           "this process's cgroup is limited to %s of memory, which includes the "
		           "memory locked to shrink the tiers",
		           units_bytes(limit).text);
}

static double locked_bytes(const struct plan *plan, const struct plan_cell *cell)
{
	return (double)(plan_held_bytes(plan, cell) + plan->accelerator_bytes);
}

int caller_check_limit(const struct plan *plan, struct error *err)
{
	double limit = cgroup_limit_bytes(plan->machine->root, NULL), locked = 0;

	for_each(trial, plan->trials, plan->trial_count)
		locked = fmax(locked, locked_bytes(plan, &plan->cells[trial->cell]));
	if (locked == 0 || !(locked + SUPERVISOR_BYTES > limit))
		return 0;
	(void)fail_host(err,
	                "shrinking the tiers to their sizes needs %s of locked memory, but this "
	                "process's cgroup is limited to %s of memory",
	                units_bytes(locked + SUPERVISOR_BYTES).text, units_bytes(limit).text);
	return with_remedy(err, "raise the cgroup's memory.max and memory.high, or start tierbench "
	                        "outside that cgroup");
}

void caller_flag_trial(const struct plan *plan, const struct plan_cell *cell,
                       const char *cgroup_home, struct flags *flags)
{
	double limit = cgroup_limit_bytes("", cgroup_home);
	double needed =
		locked_bytes(plan, cell) + fmin((double)workload_spec_memory_bytes(&cell->spec),
	                                        (double)plan_cell_memory_bytes(cell));

	if (plan->observes)
		return;
	if (pages_have_own_policy() && cell->mechanisms.mode == PAGES_DEFAULT &&
	    !cell->cell->type->is_probe)
		flags_raise(flags, FLAG_CALLER_POLICY,
		            "the workload's pages were placed by the NUMA memory policy that "
		            "tierbench was started with, not by the kernel's default; start "
		            "tierbench without numactl");
	if (needed > limit) {
		auto_free char *text =
			xasprintf("the trial needs %s, but tierbench was started in a cgroup that "
		                  "is limited to %s, so that limit decided the workload's memory "
		                  "instead of the tier sizes; raise the limit",
		                  units_bytes(needed).text, units_bytes(limit).text);

		flags_raise(flags, FLAG_CALLER_LIMIT, text);
	}
}
