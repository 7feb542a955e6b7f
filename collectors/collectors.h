/* Every source of counters. Adding one is a file, a name here, and a line in collectors.c. */
#pragma once

#include "model/collector.h"

extern const struct collector vmstat_collector, cpu_collector, psi_collector, cgroup_collector,
	block_collector, nvme_collector, swaps_collector, interrupts_collector, perf_collector,
	tlb_collector, cxl_traffic_collector, residency_collector, tasks_collector;

/* NULL-terminated. */
extern const struct collector *const collectors[];

/* The error of a collector that has no drive to look at. */
int fail_no_drive(struct error *err);
int fail_no_cgroup(struct error *err);

/* The workload's, as they are now. The caller frees the array. */
pid_t *target_processes(const struct collector_target *target, size_t *count);
