/*
 * Each row is checked by one thread, chosen by its hash, in a small Bloom filter of that thread's
 * own. Threads exchange only runs of consecutive keys, so the cost does not grow with their number.
 */
#include "workloads/embedding/repeats.h"

#include <string.h>

#include "base/alloc.h"
#include "base/random.h"
#include "workloads/threads/team.h"

/* A key's lowest bits choose two bits of one word in the filter, and the rest choose the word. */
#define MASK_KEY_BITS 10

struct sightings {
	uint32_t once, twice;
};

int repeats_open(struct repeats *own, size_t lookups, size_t threads, const char *purpose,
                 struct error *err)
{
	own->starts = xcalloc(threads + 1, sizeof(*own->starts));
	own->filter_count = lookups / 2 + 1;
	TRY(alloc_array(&own->positions, lookups, purpose, err));
	TRY(alloc_array(&own->keys, lookups, purpose, err));
	return alloc_array(&own->filter, own->filter_count, purpose, err);
}

static uint32_t mask_of(uint32_t key)
{
	return 1U << (key & 31) | 1U << (key >> 5 & 31);
}

static size_t word_of(uint32_t key, size_t filter_count)
{
	return (key >> MASK_KEY_BITS) * filter_count >> (32 - MASK_KEY_BITS);
}

/* Replaces each of this thread's keys, in every thread's list, by whether it came twice. */
static void check_keys(struct repeats *const *all, size_t threads, size_t thread)
{
	struct sightings *filter = all[thread]->filter;
	const size_t count = all[thread]->filter_count;

	memset(filter, 0, count * sizeof(*filter));
	for_each(from, all, threads) {
		const size_t start = (*from)->starts[thread], end = (*from)->starts[thread + 1];

		for_each(key, (*from)->keys + start, end - start) {
			struct sightings *word = &filter[word_of(*key, count)];
			const uint32_t mask = mask_of(*key);

			word->twice |= mask & -(uint32_t)((word->once & mask) == mask);
			word->once |= mask;
		}
	}
	for_each(from, all, threads) {
		const size_t start = (*from)->starts[thread], end = (*from)->starts[thread + 1];

		for_each(key, (*from)->keys + start, end - start)
			*key = (filter[word_of(*key, count)].twice & mask_of(*key)) ==
			       mask_of(*key);
	}
}

void repeats_find(struct repeats *const *all, size_t threads, size_t thread, void *const *rows,
                  size_t count, bool *is_repeated)
{
	uint32_t *positions = all[thread]->positions, *keys = all[thread]->keys;

	for (size_t i = 0; i < count; i++)
		positions[i] = (uint32_t)random_below(random_mix((uintptr_t)rows[i]), threads);
	team_sort_by_thread(positions, count, all[thread]->starts, threads);
	for (size_t i = 0; i < count; i++)
		keys[positions[i]] = (uint32_t)random_mix((uintptr_t)rows[i]);
#pragma omp barrier
	check_keys(all, threads, thread);
#pragma omp barrier
	for (size_t i = 0; i < count; i++)
		is_repeated[i] = keys[positions[i]];
}

void repeats_free(struct repeats *own)
{
	free(own->positions);
	free(own->keys);
	free(own->starts);
	free(own->filter);
}
