/* What a hint is: advice to the kernel or, for `placed`, a move between tiers. */
#pragma once

#include "model/workload.h"
#include "sys/idset.h"

#define HINT_STEP_PURPOSE "the hints of a step (workload.batch)"

struct hint_target {
	char *data;
	uint64_t page_bytes;
	struct workload_progress *progress;
	_Atomic uint64_t *ahead_bytes, *cold_bytes;
	/* For moves, or else NULL: the node that each page was brought up from, plus one. */
	_Atomic uint16_t *origins;
	hwloc_const_bitmap_t fast_nodes;
};

/* The pages are numbered from `data`, and rise. */
int hint_fetch(const struct hint_target *target, const uint64_t *pages, size_t count,
               struct error *err);
int hint_release(const struct hint_target *target, const uint64_t *pages, size_t count,
                 struct error *err);
