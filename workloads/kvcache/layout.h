/* How a KV cache divides its blocks among the tiers. The plan decides, and the worker follows. */
#pragma once

#include "base/schema.h"

enum kv_tier {
	KV_FAST, /* all of a cache that is plain memory */
	KV_SLOW,
	KV_DRIVE,
	KV_TIERS,
};

/* When a block is written to the drive. */
enum kv_rule {
	KV_PLAIN, /* the cache has no tiers of its own */
	KV_WRITE_THROUGH,
	KV_WRITE_BACK,
	KV_WRITE_REUSED,
};

#define KV_RULE_CHOICES "no, write-through, write-back, write-reused"
#define KV_ENTRY_BYTES 48 /* of the index, for each block */

struct kv_layout {
	enum kv_rule rule;
	uint64_t fast_blocks, slow_blocks, drive_blocks;
	/* Blocks are moved this many at a time, and each memory tier has as many spare slots for
	 * that. */
	uint64_t batch;
};

extern const struct schema kv_rule_schema, kv_layout_schema;

struct kv_layout kv_layout_plain(uint64_t blocks);
/* Returns NULL, or why there can be no such cache, for the caller to free. */
char *kv_layout_tiers(struct kv_layout *layout, uint64_t blocks, uint64_t block_bytes,
                      uint64_t threads, uint64_t fast_bytes, uint64_t slow_bytes);

static inline uint64_t kv_layout_blocks(const struct kv_layout *layout)
{
	return layout->fast_blocks + layout->slow_blocks + layout->drive_blocks;
}

/* With the spare ones. */
static inline uint64_t kv_layout_slots(const struct kv_layout *layout, enum kv_tier tier)
{
	uint64_t blocks = tier == KV_FAST ? layout->fast_blocks : layout->slow_blocks;

	return blocks && layout->fast_blocks < kv_layout_blocks(layout) ? blocks + layout->batch
	                                                                : blocks;
}
