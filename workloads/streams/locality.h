/* Measures reuse by counting, with no knowledge of how a stream was made. */
#pragma once

#include "model/job_reply.h"
#include "workloads/streams/log/log.h"
#include "workloads/streams/reuse.h"

struct row_count {
	uint64_t row;
	uint64_t table : 17;  /* plus 1; 0: the slot is free */
	uint64_t window : 31; /* in which it was last used */
	uint64_t uses : 16;   /* there; it stops in the last bin */
};

/* Start it zeroed but for the first two. Its memory grows with the distinct rows. */
struct locality {
	uint64_t window;
	_Atomic uint64_t *pulses; /* if not NULL, rises as a stream is counted */
	uint64_t lookups, distinct_rows;
	uint64_t windows; /* complete ones */
	uint64_t bin_lookups[REUSE_BINS], open_bin_lookups[REUSE_BINS];
	struct row_count *slots;
	size_t capacity;
};

/* Adds all that is left of a log. */
int locality_add_log(struct locality *locality, struct log *log, struct error *err);
int locality_add_items(struct locality *locality, const uint64_t *items, size_t count,
                       struct error *err);
/* Adds `count` lookups from the start of a window; of a sequential stream, only from 0. */
int locality_add_stream(struct locality *locality, const struct stream *stream, uint64_t first,
                        uint64_t count, struct error *err);

/* This ends the counting. The caller frees the facts, by their schema. */
struct locality_facts locality_finish(struct locality *locality);
void locality_free(struct locality *locality);
