/*
 * A pointer chase: one cycle through every cache line of a range, in a fully random order. Each
 * load needs the last one's value, so none overlaps another and no prefetcher can guess the next.
 */
#pragma once

#include "base/histogram.h"
#include "model/workload_progress.h"

#define CHASE_LINE_BYTES 64
#define CHASE_LOADS 4096 /* in one call: so many that two readings of the clock do not count */

struct chase {
	void *const *at;
};

struct chase chase_build(char *start, uint64_t bytes, uint64_t key,
                         struct workload_progress *progress);
/* The time of CHASE_LOADS loads together. */
uint64_t chase_run_ns(struct chase *chase);
/* Times each of some loads by itself, the timer's own cost included. */
void chase_time_each(struct chase *chase, size_t loads, struct histogram *load_ns);
