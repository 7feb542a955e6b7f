/* Measures reuse by counting, with no knowledge of how a stream was made. */
#pragma once

#include "workloads/embedding/stream.h"
#include "workloads/streams/log.h"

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

/* Lookups must come in stream order, at least as far as which window they are in. */
void locality_add(struct locality *locality, const struct lookup *lookups, size_t count);
void locality_add_rows(struct locality *locality, uint64_t table, const uint64_t *rows,
                       size_t count);
/* Adds all that is left of a log. */
int locality_add_log(struct locality *locality, struct log *log, struct error *err);
/* Adds `count` lookups of a stream, from the start of one of its windows. */
void locality_add_stream(struct locality *locality, const struct stream *stream, uint64_t first,
                         uint64_t count);

/*
 * "lookups", "distinct_rows", "reuse_window", "windows" and "reuse_shares". The shares are over all
 * complete windows or, if there is none, over what there is. This ends the counting.
 */
json_t *locality_finish(struct locality *locality);
void locality_free(struct locality *locality);
