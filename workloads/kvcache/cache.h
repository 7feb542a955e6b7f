/*
 * A KV cache that evicts what was used longest ago. A block that is used goes to the front of the
 * fast tier, which pushes the last one there down a tier, and so on until one falls out. A cache
 * that is plain memory is the same with a single tier.
 */
#pragma once

#include "workloads/kvcache/index.h"
#include "workloads/kvcache/mover.h"
#include "workloads/stores/region.h"

/* A memory tier's slots that hold no block. */
struct free_slots {
	uint32_t *items;
	size_t count;
	size_t held_count; /* more, after those, that the batch in hand has yet to read */
};

struct kv_cache {
	struct kv_layout layout;
	struct kv_index index;
	struct mover mover;
	struct region memory; /* the fast tier's slots, and then the slow tier's */
	struct free_slots free[KV_DRIVE];
	uint64_t batch,
		batch_blocks; /* the number of the one in hand, and how many have joined it */
};

/* It is empty, and all its memory is touched. Call kv_cache_close() even after a failure. */
int kv_cache_open(struct kv_cache *cache, const struct kv_layout *layout, uint64_t block_bytes,
                  struct worker *worker, struct error *err);
void kv_cache_close(struct kv_cache *cache);

/* NULL if the cache does not have it. */
const struct kv_entry *kv_cache_find(const struct kv_cache *cache, uint64_t id);
/* Of a block that is in memory. */
char *kv_cache_address(const struct kv_cache *cache, const struct kv_entry *entry);

/* Reads and verifies a block that the cache has. Both of these may leave bytes for
 * kv_cache_flush(). */
int kv_cache_load(struct kv_cache *cache, uint64_t id, struct error *err);
/* Writes a block that has just been computed, whether or not the cache had it. */
int kv_cache_store(struct kv_cache *cache, uint64_t id, struct error *err);
int kv_cache_flush(struct kv_cache *cache, struct error *err);
