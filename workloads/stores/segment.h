/*
 * A locked store in the slow tier, which the kernel neither moves nor swaps, and which is
 * write-protected. An updated row is copied out and used there, until enough of them have gathered
 * to be written back in one batch. So lookups always see the latest values.
 */
#pragma once

#include "model/workload.h"
#include "sys/idset.h"
#include "workloads/embedding/spec.h"
#include "workloads/stores/extents.h"
#include "workloads/stores/paged.h"

struct segment {
	char *data; /* of all tables */
	uint64_t row_bytes;
	struct workload_progress *progress;
	hwloc_bitmap_t nodes;
	struct extent *extents;
	size_t extent_count;
	uint64_t bytes;

	/* The rows that wait, where each belongs, and a hash table of their numbers plus one. */
	struct paged_store waiting;
	float **homes;
	_Atomic uint32_t *index;
	uint64_t index_size, batch_rows;
	_Atomic uint32_t count;
	uint32_t counted; /* in the progress */
};

/* Takes its memory, which must come before the fill takes the slow tier. */
int segment_open(struct segment *segment, void *data, const struct embedding_spec *spec,
                 const json_t *job, struct workload_progress *progress, struct error *err);
int segment_protect(const struct segment *segment, struct error *err);

/* Where a row is now, given its home in the tables. Two threads must not write the same row. */
float *segment_locate(struct segment *segment, float *home, bool to_write);
/* Between steps: writes back the waiting rows if they make a batch. */
int segment_apply(struct segment *segment, struct error *err);
/* At the end: writes them back in any case, and leaves it writable. */
int segment_open_up(struct segment *segment, struct error *err);

/* Sets "invalid" unless a sample of its pages is on the slow nodes. */
int segment_verify(const struct segment *segment, json_t *facts, struct error *err);
void segment_close(struct segment *segment);
