#include "collectors/collectors.h"

#include "sys/process/cgroup.h"
#include "sys/process/process.h"

/*
 * The end of a window reads them in this order and its beginning in reverse, so the first see the
 * tightest window. Those that are compared are neighbours; those that take time come last.
 */
const struct collector *const collectors[] = {
	&perf_collector,        &tlb_collector,
	&cxl_traffic_collector, &psi_collector,
	&cpu_collector,         &interrupts_collector,
	&swaps_collector,       &cgroup_collector,
	&vmstat_collector,      &block_collector,
	&nvme_collector,        &residency_collector,
	&tasks_collector,       NULL,
};

pid_t *target_processes(const struct collector_target *target, size_t *count)
{
	pid_t *pids = NULL;

	if (target->is_foreign)
		return target->worker ? process_family(target->root, target->worker, count)
		                      : cgroup_processes(target->root, target->cgroup, count);
	*count = 0;
	*APPEND(pids, *count) = target->worker;
	return pids;
}

int fail_no_cgroup(struct error *err)
{
	(void)fail_host(err, "the workload has no cgroup of its own");
	return with_remedy(err, "run as root with a tier size or a kernel setting in the profile, "
	                        "or give --cgroup to observe");
}

int fail_no_drive(struct error *err)
{
	(void)fail_host(err, "no drive is under test");
	return with_remedy(err, "set tiers.ssd to a folder on the drive that you want to measure");
}
