/* The control law of TMO: reclaim a little while pressure is low. */
#pragma once

#include "model/profile/policy.h"

/* For one interval. `pressure` is the share of the last one that the workload stalled on memory. */
uint64_t tmo_reclaim_bytes(const struct tmo_options *options, double usage_bytes, double pressure);
