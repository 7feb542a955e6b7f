/*
 * Decides, once, how many rows of each table are used how often in a window, so that the shares of
 * all tables together are the ones asked for. Its size does not depend on the tables'.
 */
#pragma once

#include "workloads/streams/stream.h"

/* Rows used 1, 2, 3-4, 5-8, ... 16385-32768, and more times in a window. */
#define REUSE_BINS 17
#define REUSE_WINDOW_DEFAULT 4000000

/* Rows from this bin up, those used more than 8 times, are the same in every window. */
#define REUSE_FIRST_HOT_BIN 4

/* `rows` rows share `lookups` lookups evenly. */
struct reuse_group {
	uint64_t first_lookup, lookups;
	uint64_t first_rank, rows;
};

struct reuse_table {
	struct reuse_group groups[REUSE_BINS]; /* hottest first; any may be empty */
	uint64_t lookups, rows, hot_rows;
};

static inline unsigned int reuse_bin_of(uint64_t uses)
{
	/* Without a branch, which would be mispredicted. No use at all counts as one. */
	return MIN(63 - (unsigned int)__builtin_clzll(2 * (uses + !uses) - 1), REUSE_BINS - 1);
}

/* The distinct rows that a window with these shares uses. */
double reuse_rows_needed(const double *shares, uint64_t window);
/* How many items tables of these proportions need for that, with a margin. */
double reuse_items_needed(const struct stream_shape *shape, const double *shares, uint64_t window);

/*
 * Fills one reuse_table for each of the shape's tables. Fails with -ENOSPC if they have too few
 * rows, and with -EINVAL if the window is too short.
 */
int reuse_plan(const struct stream_shape *shape, const double *shares, uint64_t window,
               struct reuse_table *tables, struct error *err);
