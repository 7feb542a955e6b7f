/*
 * Decides where a part of the rows are: in fast slots, slow slots or the log. All that it knows is
 * the row numbers that it is given, a few steps before they are used.
 *
 * One thread at a time, but for shard_claim(). After a failure it may only be closed.
 */
#pragma once

#include "workloads/stores/managed/row_log.h"

/* Rows are promoted only in every such step, as the known steps must then look theirs up again. */
#define SHARD_PROMOTION_STEPS 8

/* What all shards have a part of. The slots of the fast tier come first. */
struct row_space {
	struct managed_layout layout;
	char *slots;
	struct slot_state *slot_states;
	struct row_entry *entries; /* managed_shard_rows() for each shard in turn */
};

/* Since the caller last zeroed them. */
struct shard_counts {
	uint64_t lookups, fast_hits, misses, swaps, dirty_evictions;
};

struct slot_range {
	uint32_t first, count;
};

struct shard_lookups {
	const uint32_t *rows; /* by the shard's own numbers */
	uint32_t *slots;      /* where each will be, unless the shard's `moves` rises */
	size_t count;
};

struct shard {
	const struct row_space *space;
	struct row_log *log; /* NULL if all its rows fit, and in a rehearsal */
	struct shard_counts counts;
	uint64_t moves; /* of rows from one slot to another */

	struct row_index index;
	uint64_t draws;
	struct slot_range fast, slow;
	uint64_t step;   /* the one that is being planned */
	size_t *missing; /* rows of each known step that have not arrived */
	uint32_t *newcomers;
	size_t next_newcomer;
	uint64_t next_aged, lookups_unaged;
	unsigned int promotion_bar;
	char *spare; /* room for a row */
};

static inline size_t shard_of(const struct row_space *space, uint64_t item)
{
	return item / MANAGED_RUN_ROWS & (space->layout.shards - 1);
}

/* The item's number in its shard. */
static inline uint32_t shard_row_of(const struct row_space *space, uint64_t item)
{
	return (uint32_t)((item / MANAGED_RUN_ROWS >> __builtin_ctzll(space->layout.shards)) *
	                          MANAGED_RUN_ROWS +
	                  item % MANAGED_RUN_ROWS);
}

/* Of a row of a step that has been awaited. It stays there until the next shard_want(). */
static inline void *shard_locate(const struct shard *shard, uint32_t row)
{
	return shard->space->slots +
	       shard->index.entries[row].place * shard->space->layout.row_bytes;
}

static inline size_t shard_of_slot(const struct row_space *space, uint64_t slot)
{
	const uint64_t fast = space->layout.shards * space->layout.fast_slots;

	return slot < fast ? slot / space->layout.fast_slots
	                   : (slot - fast) / space->layout.slow_slots;
}

/* It is empty until shard_fill(). Call shard_close() even after a failure. */
int shard_open(struct shard *shard, const struct row_space *space, size_t id, const char *folder,
               struct error *err);

/*
 * Starts to bring in rows that a step will use, and keeps them until then. Steps come in order, and
 * only when the one that is `ahead` + 1 earlier is over.
 */
int shard_want(struct shard *shard, uint64_t step, struct shard_lookups lookups, struct error *err);
/* After the last shard_want() of each step. */
int shard_end_wants(struct shard *shard, struct error *err);
int shard_await(struct shard *shard, uint64_t step, struct error *err);

/* Before a slot's row is changed. Several threads may do this at once, for different rows. */
static inline void shard_claim(const struct shard *shard, uint64_t slot)
{
	if (shard->index.slots[slot].record != NOWHERE)
		row_log_forget(shard->log, &shard->index.slots[slot].record);
}

/* Shows each row once. */
int shard_scan(struct shard *shard, row_visitor *visit, void *context, struct error *err);
void shard_close(struct shard *shard);
