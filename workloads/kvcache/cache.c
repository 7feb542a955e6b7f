#include "workloads/kvcache/cache.h"

#include <sys/mman.h>

#include "base/alloc.h"

#define TOUCH_BYTES (2 * MIB)

static uint64_t room_of(const struct kv_cache *cache, enum kv_tier tier)
{
	return (uint64_t[]){ cache->layout.fast_blocks, cache->layout.slow_blocks,
		             cache->layout.drive_blocks }[tier];
}

static int bind_to_tiers(const struct kv_cache *cache, uint64_t border, const struct job *job,
                         struct error *err)
{
	/* Locking needs privilege. Without it, whatever is swapped shows in the report. */
	(void)mlock2(cache->memory.data, cache->memory.bytes, MLOCK_ONFAULT);
	/* With no slow nodes nothing needs binding, so a container that forbids it does no harm. */
	if (hwloc_bitmap_iszero(job->slow_nodes))
		return 0;
	border = roundup(border, page_size());
	TRY(pages_place(cache->memory.data, border, PAGES_BIND, job->fast_nodes, err));
	if (border >= cache->memory.bytes)
		return 0;
	return pages_place((char *)cache->memory.data + border, cache->memory.bytes - border,
	                   PAGES_BIND, job->slow_nodes, err);
}

/* Serving systems take their pool at the start, too. */
static void touch_all(const struct region *memory, struct workload_progress *progress)
{
#pragma omp parallel for schedule(dynamic)
	for (uint64_t at = 0; at < memory->bytes; at += TOUCH_BYTES) {
		memset((char *)memory->data + at, 0, MIN(TOUCH_BYTES, memory->bytes - at));
		progress->swept_bytes += MIN(TOUCH_BYTES, memory->bytes - at);
	}
}

int kv_cache_open(struct kv_cache *cache, const struct kv_layout *layout, uint64_t block_bytes,
                  struct worker *worker, struct error *err)
{
	const struct job *job = &worker->job;
	const uint64_t fast_slots = kv_layout_slots(layout, KV_FAST);
	const uint64_t bytes = (fast_slots + kv_layout_slots(layout, KV_SLOW)) * block_bytes;

	*cache = (struct kv_cache){ *layout, .batch = 1 };
	TRY(kv_index_init(&cache->index, kv_layout_blocks(layout), err));
	for (enum kv_tier tier = KV_FAST; tier < KV_DRIVE; tier++) {
		struct free_slots *slots = &cache->free[tier];

		slots->count = kv_layout_slots(layout, tier);
		TRY(alloc_array(&slots->items, slots->count + 1,
		                "the cache's index (workload.size)", err));
		for (size_t i = 0; i < slots->count; i++)
			slots->items[i] = (uint32_t)(slots->count - 1 - i +
			                             (tier == KV_SLOW ? fast_slots : 0));
	}
	TRY(mover_open(&cache->mover, worker, block_bytes,
	               layout->drive_blocks ? kv_layout_blocks(layout) : 0, err));
	if (layout->rule == KV_PLAIN) {
		TRY(region_open_placed(&cache->memory, bytes, job, err));
	} else {
		TRY(region_open(&cache->memory, bytes, job->workload.huge_pages, err));
		TRY(bind_to_tiers(cache, fast_slots * block_bytes, job, err));
	}
	touch_all(&cache->memory, worker->progress);
	region_describe(&cache->memory, worker);
	return 0;
}

void kv_cache_close(struct kv_cache *cache)
{
	mover_close(&cache->mover);
	region_close(&cache->memory);
	kv_index_free(&cache->index);
	for_each(slots, cache->free, KV_DRIVE)
		free(slots->items);
}

const struct kv_entry *kv_cache_find(const struct kv_cache *cache, uint64_t id)
{
	uint32_t at = kv_index_find(&cache->index, id);

	return at == KV_NONE ? NULL : &cache->index.entries[at];
}

char *kv_cache_address(const struct kv_cache *cache, const struct kv_entry *entry)
{
	return (char *)cache->memory.data + entry->slot * cache->mover.block_bytes;
}

int kv_cache_flush(struct kv_cache *cache, struct error *err)
{
	TRY(mover_run(&cache->mover, err));
	for_each(slots, cache->free, KV_DRIVE) {
		slots->count += slots->held_count;
		slots->held_count = 0;
	}
	cache->batch++;
	cache->batch_blocks = 0;
	return 0;
}

static uint32_t take_slot(struct free_slots *slots)
{
	uint32_t slot = slots->items[--slots->count];

	slots->items[slots->count] = slots->items[slots->count + slots->held_count];
	return slot;
}

static void give_up_slot(struct free_slots *slots, uint32_t slot, bool is_to_be_read)
{
	slots->items[slots->count + slots->held_count] =
		is_to_be_read ? slot : slots->items[slots->count];
	if (is_to_be_read)
		slots->held_count++;
	else
		slots->items[slots->count++] = slot;
}

/* A block takes part in a batch only once, so that the batch's moves do not depend on each other.
 */
static int join_batch(struct kv_cache *cache, struct kv_entry *entry, struct error *err)
{
	if (entry->batch == cache->batch)
		TRY(kv_cache_flush(cache, err));
	entry->batch = cache->batch;
	return 0;
}

static void write_out(struct kv_cache *cache, uint32_t at)
{
	struct kv_entry *entry = &cache->index.entries[at];

	mover_add(&cache->mover, (struct move){ MOVE_WRITE, entry->id,
	                                        kv_cache_address(cache, entry), .file_block = at });
	entry->is_on_drive = true;
}

/* Where a block goes when its tier has no more room for it; KV_TIERS is nowhere. */
static enum kv_tier tier_below(const struct kv_cache *cache, const struct kv_entry *entry)
{
	if (entry->tier == KV_FAST && cache->layout.slow_blocks)
		return KV_SLOW;
	if (entry->tier == KV_DRIVE || !cache->layout.drive_blocks)
		return KV_TIERS;
	return cache->layout.rule != KV_WRITE_REUSED || entry->was_reused ? KV_DRIVE : KV_TIERS;
}

static int make_room(struct kv_cache *cache, enum kv_tier tier, struct error *err)
{
	const struct kv_list *list = &cache->index.lists[tier];
	const uint32_t at = list->oldest;
	struct kv_entry *victim;
	enum kv_tier below;
	bool is_moved;

	if (list->count < room_of(cache, tier))
		return 0;
	victim = &cache->index.entries[at];
	below = tier_below(cache, victim);
	if (below != KV_TIERS)
		TRY(make_room(cache, below, err));
	TRY(join_batch(cache, victim, err));
	kv_index_unlink(&cache->index, at);

	is_moved = below == KV_SLOW || (below == KV_DRIVE && !victim->is_on_drive);
	if (tier != KV_DRIVE)
		give_up_slot(&cache->free[tier], victim->slot, is_moved);
	if (below == KV_SLOW) {
		const char *from = kv_cache_address(cache, victim);

		victim->slot = take_slot(&cache->free[KV_SLOW]);
		mover_add(&cache->mover, (struct move){ MOVE_COPY_DOWN, victim->id,
		                                        kv_cache_address(cache, victim), from });
	} else if (is_moved) {
		write_out(cache, at);
	}
	if (below == KV_TIERS)
		kv_index_remove(&cache->index, at);
	else
		kv_index_link_newest(&cache->index, at, below);
	return 0;
}

/* `at` is KV_NONE for a block that is new. */
static int bring_to_front(struct kv_cache *cache, uint64_t id, uint32_t at, bool is_computed,
                          struct error *err)
{
	struct kv_entry *entries = cache->index.entries;
	struct move move = { is_computed ? MOVE_FILL : MOVE_VERIFY, id };
	const enum kv_tier was_in = at == KV_NONE ? KV_TIERS : entries[at].tier;

	if (cache->batch_blocks == cache->layout.batch ||
	    (at != KV_NONE && entries[at].batch == cache->batch))
		TRY(kv_cache_flush(cache, err));
	if (at != KV_NONE)
		kv_index_unlink(&cache->index, at);
	if (was_in != KV_FAST)
		TRY(make_room(cache, KV_FAST, err));
	if (at == KV_NONE)
		at = kv_index_add(&cache->index, id);

	/* Only now, as making room may have ended the batch, and this slot must outlast the next.
	 */
	if (was_in == KV_SLOW) {
		move.from = is_computed ? NULL : kv_cache_address(cache, &entries[at]);
		give_up_slot(&cache->free[KV_SLOW], entries[at].slot, !is_computed);
	}
	if (was_in != KV_FAST) {
		entries[at].slot = take_slot(&cache->free[KV_FAST]);
		move.kind = is_computed ? MOVE_FILL : was_in == KV_SLOW ? MOVE_COPY_UP : MOVE_READ;
	}
	move.block = kv_cache_address(cache, &entries[at]);
	move.file_block = at;
	mover_add(&cache->mover, move);
	entries[at].batch = cache->batch;
	entries[at].was_reused = was_in != KV_TIERS;
	cache->batch_blocks++;
	kv_index_link_newest(&cache->index, at, KV_FAST);
	if (cache->layout.rule == KV_WRITE_THROUGH && cache->layout.drive_blocks &&
	    !entries[at].is_on_drive)
		write_out(cache, at);
	return 0;
}

int kv_cache_load(struct kv_cache *cache, uint64_t id, struct error *err)
{
	return bring_to_front(cache, id, kv_index_find(&cache->index, id), false, err);
}

int kv_cache_store(struct kv_cache *cache, uint64_t id, struct error *err)
{
	return bring_to_front(cache, id, kv_index_find(&cache->index, id), true, err);
}
