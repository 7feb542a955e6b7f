/*
 * Where each of a shard's rows is. A row has a slot in memory, a record in the log or both; with no
 * record it is dirty. Every row has an entry, so that is kept small: what only a row in memory
 * needs is with its slot. A shard numbers its own rows from 0, and all shards number slots
 * together.
 */
#pragma once

#include "workloads/stores/managed/layout.h"

#define NOWHERE UINT32_MAX
#define MARK_BITS 22
#define MARK_MASK ((1U << MARK_BITS) - 1)

struct row_entry {
	uint32_t place; /* its slot if it is in memory, and otherwise its record */
	uint32_t uses : 8, is_in_memory : 1, is_arriving : 1;
	/* In memory, the last step that wanted it; and otherwise its record's checksum. */
	uint32_t mark : MARK_BITS;
};

struct slot_state {
	uint32_t row, record, checksum;
};

_Static_assert(sizeof(struct row_entry) == MANAGED_ROW_INDEX_BYTES &&
                       sizeof(struct slot_state) == MANAGED_SLOT_INDEX_BYTES,
               "the plan counts on these");

struct row_index {
	struct row_entry *entries;
	struct slot_state *slots;
	uint64_t rows, shard, shards;
};

/* The number that the workload knows a row by. */
static inline uint64_t index_item(const struct row_index *index, uint64_t row)
{
	return (row / MANAGED_RUN_ROWS * index->shards + index->shard) * MANAGED_RUN_ROWS +
	       row % MANAGED_RUN_ROWS;
}

static inline uint32_t *index_record(const struct row_index *index, uint32_t row)
{
	struct row_entry *entry = &index->entries[row];

	return entry->is_in_memory ? &index->slots[entry->place].record : &entry->place;
}

static inline uint32_t index_checksum(const struct row_index *index, uint32_t row)
{
	const struct row_entry *entry = &index->entries[row];

	return entry->is_in_memory ? index->slots[entry->place].checksum : entry->mark;
}

static inline void index_set_checksum(const struct row_index *index, uint32_t row,
                                      uint32_t checksum)
{
	struct row_entry *entry = &index->entries[row];

	if (entry->is_in_memory)
		index->slots[entry->place].checksum = checksum;
	else
		entry->mark = checksum & MARK_MASK;
}

/* Gives a free slot to a row that has none. */
static inline void index_admit(const struct row_index *index, uint32_t row, uint32_t slot,
                               uint64_t stamp)
{
	struct row_entry *entry = &index->entries[row];

	index->slots[slot] = (struct slot_state){ row, entry->place, entry->mark };
	*entry = (struct row_entry){ slot, entry->uses, .is_in_memory = true,
		                     .mark = stamp & MARK_MASK };
}

/* Takes the slot from a row that has a record, and returns it. */
static inline uint32_t index_evict(const struct row_index *index, uint32_t row)
{
	struct row_entry *entry = &index->entries[row];
	const uint32_t slot = entry->place;

	*entry = (struct row_entry){ index->slots[slot].record, entry->uses,
		                     .mark = index->slots[slot].checksum & MARK_MASK };
	return slot;
}

/* Two rows in memory trade slots. */
static inline void index_swap(const struct row_index *index, uint32_t a, uint32_t b)
{
	const uint32_t slot_a = index->entries[a].place, slot_b = index->entries[b].place;
	const struct slot_state state = index->slots[slot_a];

	index->slots[slot_a] = index->slots[slot_b];
	index->slots[slot_b] = state;
	index->entries[a].place = slot_b;
	index->entries[b].place = slot_a;
}
