/* Transparent memory offloading (TMO): reclaim a little from the worker while its pressure is low.
 */
#pragma once

#include <stdint.h>

struct tmo_options {
	int on;
	uint64_t interval_ns;
	double reclaim_ratio, pressure;
};

/* For one interval. `pressure` is the share of the last one that the workload stalled on memory. */
uint64_t tmo_reclaim_bytes(const struct tmo_options *options, double usage_bytes, double pressure);
