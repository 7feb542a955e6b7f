#include "workloads/floor/uses.h"

#include "base/random.h"

static void add_use(struct uses *uses, unsigned int shift, uint64_t unit, bool writes)
{
	uint64_t group = unit >> shift;

	uses->unsampled_count++;
	if (!shift || unit - (group << shift) == random_mix(group + 1) >> (64 - shift))
		*APPEND(uses->items, uses->count) = 2 * group + writes;
}

void uses_add(struct uses *uses, const struct use_grain *grain,
              const struct stream_lookups *lookups)
{
	const uint64_t page = grain->page_bytes;

	for (size_t i = 0; i < lookups->count; i++) {
		bool writes = lookups->changes[i];
		uint64_t item = lookups->items[i], start = item * grain->item_bytes;
		uint64_t end = start + (writes ? grain->item_bytes : grain->read_bytes);

		if (!page)
			add_use(uses, grain->shift, item, writes);
		for (uint64_t at = start & -page; page && at < end; at += page)
			add_use(uses, grain->shift, at >> __builtin_ctzll(page), writes);
	}
}
