/* The segment's allocator: which parts of the tables get its memory. A pure function. */
#pragma once

#include "base/util.h"

/* Each becomes a mapping of its own, and a process may have only so many. */
#define EXTENTS_MAX 4096

struct extent {
	uint64_t start, end; /* in bytes from the start of the tables */
};

struct table_heat {
	struct extent table;
	double heat; /* lookups for each byte */
};

/*
 * Serves the coldest tables first, each from its end, where a packed layout has its coldest rows.
 * The extents are whole pages, apart and rising. Reorders `heats`. The caller frees the array.
 */
struct extent *extents_allocate(struct table_heat *heats, size_t table_count, uint64_t bytes,
                                uint64_t page_bytes, size_t *count);
/* Whether any of them has a byte of the range. */
bool extents_overlap(const struct extent *extents, size_t count, struct extent range);
