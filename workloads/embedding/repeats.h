/*
 * Finds the rows that a batch looks up more than once, on whichever threads. Every other row has
 * only one reader, which may therefore update it at once, while it is still in the CPU's cache.
 */
#pragma once

#include "base/error.h"

/* What repeats_open() allocates for each lookup. */
#define REPEATS_LOOKUP_BYTES 12

/* One thread's buffers. */
struct repeats {
	uint32_t *positions; /* of each lookup in `keys` */
	uint32_t *keys;      /* hashes of the rows, sorted by the thread that checks them */
	size_t *starts;      /* of each thread's keys */
	struct sightings *filter;
	size_t filter_count;
};

int repeats_open(struct repeats *own, size_t lookups, size_t threads, const char *purpose,
                 struct error *err);
/*
 * Every thread of the team calls this with its own rows, and waits here for the others. `all` has
 * each thread's buffers. It never misses a repeat, but may take a single row for one.
 */
void repeats_find(struct repeats *const *all, size_t threads, size_t thread, void *const *rows,
                  size_t count, bool *is_repeated);
void repeats_free(struct repeats *own);
