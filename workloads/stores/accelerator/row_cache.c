#include "workloads/stores/accelerator/row_cache.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/random.h"

#define WAYS WORKLOAD_CACHE_WAYS
#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* Rows and steps are kept plus one, so that zeroed is empty. */
struct cache_set {
	_Atomic uint64_t tags[WAYS], used[WAYS];
	bool dirty[WAYS];
	atomic_flag lock;
};

_Static_assert(sizeof(struct cache_set) <= WAYS * WORKLOAD_CACHE_TAG_BYTES,
               "the planner allows less");

void row_cache_init(struct row_cache *cache, void *memory, uint64_t bytes, uint64_t row_bytes,
                    struct row_backing backing)
{
	uint64_t sets = bytes / (WAYS * row_bytes + sizeof(struct cache_set));
	char *rows = memory;

	*cache = (struct row_cache){ rows, (struct cache_set *)(rows + sets * WAYS * row_bytes),
		                     sets, row_bytes, backing };
	memset(cache->sets, 0, sets * sizeof(*cache->sets));
}

static struct cache_set *set_of(const struct row_cache *cache, uint64_t row)
{
	return &cache->sets[random_below(random_mix(row + 1), cache->set_count)];
}

/* WAYS if it is not there. */
static size_t way_of(const struct cache_set *set, uint64_t row)
{
	size_t way = 0;

	while (way < WAYS && LOAD(set->tags[way]) != row + 1)
		way++;
	return way;
}

static void *slot_of(const struct row_cache *cache, const struct cache_set *set, size_t way)
{
	return cache->rows + ((size_t)(set - cache->sets) * WAYS + way) * cache->row_bytes;
}

void *row_cache_find(const struct row_cache *cache, uint64_t row)
{
	const struct cache_set *set = set_of(cache, row);
	size_t way = way_of(set, row);

	return way < WAYS ? slot_of(cache, set, way) : NULL;
}

size_t row_cache_keep(const struct row_cache *cache, uint64_t step, uint64_t *rows, size_t count)
{
	size_t missing = 0;

	for (size_t i = 0; i < count; i++) {
		struct cache_set *set = set_of(cache, rows[i]);
		size_t way = way_of(set, rows[i]);

		if (way == WAYS)
			rows[missing++] = rows[i];
		else if (LOAD(set->used[way]) != step + 1)
			STORE(set->used[way], step + 1);
	}
	return missing;
}

/* Ties go by row and not by way, which depends on the order in which threads came. */
static size_t oldest_way(const struct cache_set *set)
{
	size_t oldest = 0;

	for (size_t way = 1; way < WAYS; way++) {
		uint64_t used = LOAD(set->used[way]), least = LOAD(set->used[oldest]);

		if (used < least ||
		    (used == least && LOAD(set->tags[way]) < LOAD(set->tags[oldest])))
			oldest = way;
	}
	return oldest;
}

static bool write_back(const struct row_cache *cache, struct cache_set *set, size_t way)
{
	if (!set->dirty[way])
		return false;
	memcpy(cache->backing.locate(cache->backing.context, LOAD(set->tags[way]) - 1, true),
	       slot_of(cache, set, way), cache->row_bytes);
	set->dirty[way] = false;
	return true;
}

static void admit(const struct row_cache *cache, struct cache_set *set, uint64_t step, uint64_t row,
                  struct cache_traffic *traffic)
{
	size_t way = oldest_way(set);

	if (LOAD(set->used[way]) == step + 1) {
		traffic->bypasses++;
		return;
	}
	traffic->writebacks += write_back(cache, set, way);
	memcpy(slot_of(cache, set, way), cache->backing.locate(cache->backing.context, row, false),
	       cache->row_bytes);
	STORE(set->tags[way], row + 1);
	STORE(set->used[way], step + 1);
	traffic->fills++;
}

struct cache_traffic row_cache_admit(const struct row_cache *cache, uint64_t step,
                                     const uint64_t *rows, size_t count)
{
	struct cache_traffic traffic = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct cache_set *set = set_of(cache, rows[i]);

		/* The holder may be waiting for a page, and spinning would dilute the TLB share. */
		for (int tries = 0;
		     atomic_flag_test_and_set_explicit(&set->lock, memory_order_acquire); tries++)
			tries < 16 ? (void)sched_yield() : clock_sleep_ns(20000);
		if (way_of(set, rows[i]) == WAYS)
			admit(cache, set, step, rows[i], &traffic);
		atomic_flag_clear_explicit(&set->lock, memory_order_release);
	}
	return traffic;
}

bool row_cache_mark_dirty(const struct row_cache *cache, const void *row)
{
	uint64_t slot = ((uintptr_t)row - (uintptr_t)cache->rows) / cache->row_bytes;

	if (slot >= cache->set_count * WAYS)
		return false;
	cache->sets[slot / WAYS].dirty[slot % WAYS] = true;
	return true;
}

void row_cache_flush(const struct row_cache *cache, uint64_t set)
{
	for (size_t way = 0; way < WAYS; way++)
		write_back(cache, &cache->sets[set], way);
}
