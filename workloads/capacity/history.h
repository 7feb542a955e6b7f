/* A stretch of a stream that is long enough to show its steady state, and small enough to keep. */
#pragma once

#include "workloads/floor/uses.h"
#include "workloads/streams/generator.h"

struct history {
	/* As in struct uses, but that units are numbered in the order of their first use. */
	struct uses uses;
	size_t warm_count; /* of the uses: those before this only warm a cache up */
	uint64_t seen_units,
		warm_units; /* distinct ones, in all the uses and in those first ones */

	double scale;   /* how many real units each of its own stands for */
	double units;   /* its own in all the tables, used or not */
	double lookups; /* the real ones after the warm-up, over `scale` */
	double uses_per_lookup;
	uint64_t log_lookups; /* how many were read from a log; or 0 */
};

struct history_request {
	const struct stream *stream;            /* not open */
	const struct generator_spec *generator; /* NULL for a log */
	struct use_grain grain;
	uint64_t log_lookups_max;
	bool is_exact; /* every unit of the real stream is followed */
};

/* Call history_free() even after a failure. */
int history_record(struct history *history, const struct history_request *request,
                   struct error *err);
void history_free(struct history *history);
