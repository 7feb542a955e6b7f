/* How a managed store divides its memory and its log. The plan decides, and the worker follows. */
#pragma once

#include "model/workload_spec.h"
#include "workloads/stores/disk.h"

#define MANAGED_ROW_INDEX_BYTES 8
#define MANAGED_SLOT_INDEX_BYTES 12
#define MANAGED_SEGMENT_BYTES (128 * KIB) /* unless the policy says otherwise */
#define MANAGED_WRITE_BUFFERS 4
/* Rows go to shards in runs, so that ids that are all even still reach every shard. */
#define MANAGED_RUN_ROWS 4

struct managed_needs {
	uint64_t rows, row_bytes, step_lookups, access_sample, threads;
	uint64_t ahead; /* steps that are known beyond the current one */
	uint64_t fast_bytes, slow_bytes;
	uint64_t other_bytes;      /* that the worker needs for all else */
	uint64_t slow_input_bytes; /* of that, what is to lie in the slow tier if it can */
	uint64_t segment_bytes;
};

struct managed_layout {
	uint64_t rows, row_bytes, ahead;
	uint64_t shards; /* a power of two */
	/* The rest is of each shard. It has no segments if all its rows fit in its slots. */
	uint64_t fast_slots, slow_slots;
	uint64_t newcomers; /* rows on probation */
	uint64_t segments, segment_bytes;
	uint64_t reads, read_buffer_bytes;
};

/* It has no memory until managed_needs_give(), which may be called once. */
struct managed_needs managed_needs_of(const struct workload_spec *spec, uint64_t segment_bytes);
void managed_needs_give(struct managed_needs *needs, uint64_t fast_bytes, uint64_t slow_bytes);
/* What the fast tier holds beside slots and the log's buffers, however large the tiers are. */
double managed_fixed_bytes(const struct managed_needs *needs);
/* Memory that is enough for all the rows, however the two tiers share it. */
uint64_t managed_ample_bytes(const struct managed_needs *needs);

/* Returns NULL, or why there can be no such store, for the caller to free. */
char *managed_lay_out(const struct managed_needs *needs, struct managed_layout *layout);

static inline uint64_t managed_log_bytes(const struct managed_layout *layout)
{
	return layout->shards * layout->segments * layout->segment_bytes;
}

/* The most that one shard has. */
static inline uint64_t managed_shard_rows(const struct managed_layout *layout)
{
	return divide_up(divide_up(layout->rows, MANAGED_RUN_ROWS), layout->shards) *
	       MANAGED_RUN_ROWS;
}

static inline uint64_t managed_slots(const struct managed_layout *layout)
{
	return layout->shards * (layout->fast_slots + layout->slow_slots);
}

/* A segment is its rows, and at its very end their numbers. */
static inline uint64_t managed_segment_rows(const struct managed_layout *layout)
{
	return layout->segment_bytes / (layout->row_bytes + sizeof(uint32_t));
}

extern const struct schema managed_layout_schema;
