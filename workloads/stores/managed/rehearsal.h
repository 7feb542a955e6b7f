/* Runs a shard's own decisions on a list of uses, with no rows and no drive, to predict its
 * traffic. */
#pragma once

#include "base/error.h"

struct rehearsal {
	const uint64_t *uses; /* each a row's number times 2, and 1 more if it changes the row */
	size_t count, warm_count;
	uint64_t rows, slots; /* there are fewer slots than rows */
	uint64_t step_lookups, ahead;

	/* What it gives, of the uses after the warm-up. */
	uint64_t misses, dirty_evictions;
};

/* With fewer slots than this, the steps that are known would not fit. */
static inline uint64_t rehearsal_slots_min(uint64_t ahead)
{
	return 8 * (ahead + 1);
}

int rehearsal_run(struct rehearsal *rehearsal, struct error *err);
