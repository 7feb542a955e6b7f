/* Which blocks a KV cache has: found by id, and kept for each tier in the order of their last use.
 */
#pragma once

#include "base/error.h"
#include "workloads/kvcache/layout.h"

#define KV_NONE UINT32_MAX

/* An entry's number is also its block's place in the file. */
struct kv_entry {
	uint64_t id;
	uint64_t batch; /* the last in which its bytes were to be touched */
	uint32_t newer, older, next_in_bucket;
	uint32_t slot; /* in its memory tier */
	uint8_t tier;
	bool is_on_drive, was_reused;
};

struct kv_index {
	struct kv_entry *entries;
	uint32_t *buckets;
	uint32_t capacity, never_used, first_free;
	struct kv_list {
		uint32_t newest, oldest, count;
	} lists[KV_TIERS];
};

/* Call kv_index_free() even after a failure. */
int kv_index_init(struct kv_index *index, uint64_t capacity, struct error *err);
void kv_index_free(struct kv_index *index);

/* KV_NONE if it is not there. */
uint32_t kv_index_find(const struct kv_index *index, uint64_t id);
/* There must be room. The new entry is in no tier's list. */
uint32_t kv_index_add(struct kv_index *index, uint64_t id);
/* It must be in no list. */
void kv_index_remove(struct kv_index *index, uint32_t entry);

void kv_index_link_newest(struct kv_index *index, uint32_t at, enum kv_tier tier);
void kv_index_unlink(struct kv_index *index, uint32_t at);
