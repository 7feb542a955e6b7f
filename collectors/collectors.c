#include "collectors/collectors.h"

/*
 * The end of a window reads them in this order and its beginning in reverse, so the first see the
 * tightest window. Those that are compared are neighbours; those that take time come last.
 */
const struct collector *const collectors[] = {
	&perf_collector,
	&tlb_collector,
	&psi_collector,
	&cpu_collector,
	&interrupts_collector,
	&swaps_collector,
	&cgroup_collector,
	&vmstat_collector,
	&block_collector,
	&nvme_collector,
	&residency_collector,
	&tasks_collector,
	NULL,
};

int fail_no_drive(struct error *err)
{
	(void)fail_host(err, "no drive is under test");
	return with_remedy(err, "set tiers.ssd to a folder on it");
}
