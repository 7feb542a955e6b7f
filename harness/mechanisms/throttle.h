/* Backpressure: how much of its time the training loop is to rest, from the load on the drive. */
#pragma once

#include "model/profile/policy.h"

/* Zeroed is at full speed. */
struct throttle {
	double load; /* smoothed; 1 is at the tighter of the limits */
	double pause_share;
};

/* The queue and the rate are means over the `seconds` since the last call. */
struct throttle throttle_next(struct throttle last, const struct throttle_options *options,
                              double write_queue, double write_bytes_per_s, double seconds);
