/* The floor of a trial's measured window, from its access stream. */
#pragma once

#include "model/workload.h"
#include "workloads/embedding/batch.h"

struct floor_window {
	const struct stream *stream;
	struct replay *replay; /* at its start; or NULL, for a generated stream */
	uint64_t first_step, steps;
	uint64_t memory_bytes, page_bytes;
	uint64_t exact_lookups; /* beyond about this many, it samples */
	struct workload_progress *progress;
};

/*
 * On all threads. For "page" and "row", `floor` gets "one_in", the share of them that was followed,
 * and "refill_bytes" and "write_bytes" for each of its "memory_bytes". The first of those is the
 * window's own, and the rest rise towards the size of the tables.
 */
int floor_of_window(const struct floor_window *window, json_t *floor, struct error *err);
