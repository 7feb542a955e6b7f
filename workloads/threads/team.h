/* The worker's OpenMP threads. */
#pragma once

#include "model/job.h"

/* Starts a thread for each of the job's `cpus`, and binds it there for all parallel regions. */
int team_pin(const struct job *job, struct error *err);

struct team_part {
	uint64_t first, count;
};

/* Part `index` of `total` things that are cut into `parts` even parts. */
static inline struct team_part team_part_of(uint64_t total, uint64_t parts, uint64_t index)
{
	return (struct team_part){ total / parts * index + MIN(index, total % parts),
		                   total / parts + (index < total % parts) };
}

/*
 * A counting sort of items by the thread that they are for, which keeps their order otherwise.
 * `positions` comes with each item's thread, and leaves with its place in the sorted order.
 * `starts` gets the first place of each thread, and then `count`.
 */
void team_sort_by_thread(uint32_t *positions, size_t count, size_t *starts, size_t threads);

/* Carries an error out of a parallel region. Zeroed is none. */
struct team_failure {
	_Atomic bool has_failed;
	struct error error;
};

/* Keeps `err` if `result` is a failure: the first, unless a later one is corruption. */
void team_keep_failure(struct team_failure *failure, int result, const struct error *err);
/* After the region: fails as one of its threads did. */
int team_check(const struct team_failure *failure, struct error *err);

/* Calls `work` once on each thread. */
int team_run(int (*work)(void *context, size_t thread, struct error *err), void *context,
             struct error *err);
