#include "workloads/kvcache/index.h"

#include "base/alloc.h"
#include "base/random.h"

#define PURPOSE "the cache's index (workload.size)"

/* Beside an entry, a block has a bucket and perhaps a place in a list of free slots. */
_Static_assert(sizeof(struct kv_entry) + 2 * sizeof(uint32_t) <= KV_ENTRY_BYTES,
               "the plan must allow for the index");

int kv_index_init(struct kv_index *index, uint64_t capacity, struct error *err)
{
	*index = (struct kv_index){ .capacity = (uint32_t)capacity, .first_free = KV_NONE };
	for_each(list, index->lists, KV_TIERS)
		list->newest = list->oldest = KV_NONE;
	TRY(alloc_array(&index->entries, capacity, PURPOSE, err));
	TRY(alloc_array(&index->buckets, capacity, PURPOSE, err));
	for_each(bucket, index->buckets, capacity)
		*bucket = KV_NONE;
	return 0;
}

void kv_index_free(struct kv_index *index)
{
	free(index->entries);
	free(index->buckets);
}

static uint32_t *bucket_of(const struct kv_index *index, uint64_t id)
{
	return &index->buckets[random_below(random_mix(id), index->capacity)];
}

uint32_t kv_index_find(const struct kv_index *index, uint64_t id)
{
	uint32_t at = *bucket_of(index, id);

	while (at != KV_NONE && index->entries[at].id != id)
		at = index->entries[at].next_in_bucket;
	return at;
}

uint32_t kv_index_add(struct kv_index *index, uint64_t id)
{
	uint32_t entry = index->first_free, *bucket = bucket_of(index, id);

	if (entry == KV_NONE)
		entry = index->never_used++;
	else
		index->first_free = index->entries[entry].next_in_bucket;
	index->entries[entry] = (struct kv_entry){ id, .next_in_bucket = *bucket };
	return *bucket = entry;
}

void kv_index_remove(struct kv_index *index, uint32_t entry)
{
	uint32_t *link = bucket_of(index, index->entries[entry].id);

	while (*link != entry)
		link = &index->entries[*link].next_in_bucket;
	*link = index->entries[entry].next_in_bucket;
	index->entries[entry].next_in_bucket = index->first_free;
	index->first_free = entry;
}

void kv_index_link_newest(struct kv_index *index, uint32_t at, enum kv_tier tier)
{
	struct kv_entry *entry = &index->entries[at];
	struct kv_list *list = &index->lists[tier];

	entry->tier = (uint8_t)tier;
	entry->newer = KV_NONE;
	entry->older = list->newest;
	*(list->count++ ? &index->entries[list->newest].newer : &list->oldest) = at;
	list->newest = at;
}

void kv_index_unlink(struct kv_index *index, uint32_t at)
{
	const struct kv_entry *entry = &index->entries[at];
	struct kv_list *list = &index->lists[entry->tier];

	*(entry->newer == KV_NONE ? &list->newest : &index->entries[entry->newer].older) =
		entry->older;
	*(entry->older == KV_NONE ? &list->oldest : &index->entries[entry->older].newer) =
		entry->newer;
	list->count--;
}
