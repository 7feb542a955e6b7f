/*
 * A set-associative, least-recently-used, write-back cache of rows, as training systems
 * keep in an accelerator's memory. Before a step, all its rows are brought in: first every thread
 * keeps those that are there, and then every thread admits the rest. So no row that a step needs is
 * evicted for another. A row whose set is full of the step's own is used where it lies.
 */
#pragma once

#include "model/workload.h"

/* The memory behind the cache. It is never asked for one row by two threads at once. */
struct row_backing {
	void *(*locate)(void *context, uint64_t row, bool to_write);
	void *context;
};

struct cache_set;

struct row_cache {
	char *rows;
	struct cache_set *sets;
	uint64_t set_count, row_bytes;
	struct row_backing backing;
};

struct cache_traffic {
	uint64_t fills, bypasses, writebacks;
};

/* Lays an empty cache, tags included, over memory that has room for at least one set. */
void row_cache_init(struct row_cache *cache, void *memory, uint64_t bytes, uint64_t row_bytes,
                    struct row_backing backing);

/* Moves the rows that are not there to the front, and returns how many they are. */
size_t row_cache_keep(const struct row_cache *cache, uint64_t step, uint64_t *rows, size_t count);
struct cache_traffic row_cache_admit(const struct row_cache *cache, uint64_t step,
                                     const uint64_t *rows, size_t count);

/* NULL if it is not there. During an admission the answer is only a guess. */
void *row_cache_find(const struct row_cache *cache, uint64_t row);
/* Returns false, and does nothing, unless the address is one that row_cache_find() gave. */
bool row_cache_mark_dirty(const struct row_cache *cache, const void *row);
/* Writes back the dirty rows of one set. */
void row_cache_flush(const struct row_cache *cache, uint64_t set);
