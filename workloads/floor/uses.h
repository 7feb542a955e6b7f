/* Turns lookups into uses of pages or of whole items, and follows only a sample of those. */
#pragma once

#include "workloads/streams/stream.h"

/* How a stream's items lie in the units that a policy moves. */
struct use_grain {
	uint64_t item_bytes;
	uint64_t read_bytes; /* of an item, by a lookup that does not change it */
	uint64_t page_bytes; /* a power of two; or 0 if the unit is the item */
	unsigned int shift;  /* one of each 2^shift neighbouring units is followed */
};

/* A use is the number of a followed unit times 2, and 1 more if it writes. Zeroed is empty. */
struct uses {
	uint64_t *items;
	size_t count;
	uint64_t unsampled_count; /* how many there would be with every unit followed */
};

static inline uint64_t use_grain_bytes(const struct use_grain *grain)
{
	return grain->page_bytes ?: grain->item_bytes;
}

/* `lookups` must have its `changes`. */
void uses_add(struct uses *uses, const struct use_grain *grain,
              const struct stream_lookups *lookups);
