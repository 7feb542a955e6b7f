/* Backpressure: the training loop rests for a share of its time while the drive is overloaded. */
#pragma once

#include <stdint.h>

struct throttle_options {
	int on;
	double queue, pause_max;
	uint64_t write_bytes_per_s; /* 0: no limit */
};

/* Zeroed is at full speed. */
struct throttle {
	double load; /* smoothed; 1 is at the tighter of the limits */
	double pause_share;
};

/* The queue and the rate are means over the `seconds` since the last call. */
struct throttle throttle_next(struct throttle last, const struct throttle_options *options,
                              double write_queue, double write_bytes_per_s, double seconds);
