/*
 * When a store that has all its rows in memory counts their uses in every step. Counting slows a
 * step by about half, and is wasted once the hot rows are in the fast tier. So the store counts for
 * a while at the start, and again whenever the fast tier's share of the lookups falls.
 */
#pragma once

#include "workloads/stores/managed/layout.h"

#define LEARNING_LOOKUPS_A_ROW 4
#define LEARNING_SAMPLE_LOOKUPS 65536 /* a share of this many is good to about 0.004 */
#define LEARNING_FALL 0.02

struct learning {
	uint64_t lookups_left;       /* it counts every step until this is 0 */
	uint64_t lookups, fast_hits; /* of the sample in hand */
	double best_share;           /* since it last began to count */
};

static inline uint64_t learning_lookups(const struct managed_layout *layout)
{
	return LEARNING_LOOKUPS_A_ROW * layout->rows;
}

static inline void learning_add(struct learning *learning, const struct managed_layout *layout,
                                uint64_t lookups, uint64_t fast_hits)
{
	double share;

	learning->lookups_left -= MIN(lookups, learning->lookups_left);
	learning->lookups += lookups;
	learning->fast_hits += fast_hits;
	if (learning->lookups < LEARNING_SAMPLE_LOOKUPS)
		return;
	share = (double)learning->fast_hits / (double)learning->lookups;
	if (share < learning->best_share - LEARNING_FALL)
		*learning = (struct learning){ learning_lookups(layout), .best_share = share };
	else
		*learning = (struct learning){ learning->lookups_left,
			                       .best_share = fmax(learning->best_share, share) };
}
