/* Which parts of a node's physical memory can hold pages that are free to move. It needs root. */
#pragma once

#include "base/error.h"
#include "sys/idset.h"

struct frame_range {
	uint64_t start, end; /* physical addresses */
};

struct frame_ranges {
	struct frame_range *items; /* by rising address, and apart */
	size_t count;
};

/*
 * Adds the nodes' memory, less each stretch that a sample finds wholly locked or absent. That
 * leaves out a balloon, which may be most of a node. The caller frees the items even after a
 * failure.
 */
int frames_find_unlocked(const char *root, hwloc_const_bitmap_t nodes, struct frame_ranges *ranges,
                         struct error *err);
