/* Transparent memory offloading (TMO): reclaim a little from the worker while its pressure is low.
 */
#pragma once

#include <stdint.h>

enum tmo_source {
	TMO_FROM_WORKER,    /* its cgroup's memory.reclaim */
	TMO_FROM_FAST_TIER, /* each fast node's own reclaim file */
};

struct tmo_options {
	int on;
	uint64_t interval_ns;
	double reclaim_ratio, pressure;
	enum tmo_source source;
	char *swappiness; /* as the kernel takes it, or NULL */
};

/* For one interval. `pressure` is the share of the last one that the workload stalled on memory. */
uint64_t tmo_reclaim_bytes(const struct tmo_options *options, double usage_bytes, double pressure);
