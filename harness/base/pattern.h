/*
 * The data that tierbench makes for files and streams: random, so that nothing can compress it, but
 * with each block's words adding up to a function of its number, so that reading it is all it takes
 * to check it.
 */
#pragma once

#include "base/random.h"
#include "base/util.h"

#define PATTERN_BLOCK_BYTES 4096
#define PATTERN_WORDS (PATTERN_BLOCK_BYTES / sizeof(uint64_t))

static inline uint64_t pattern_expected_sum(uint64_t block)
{
	return random_at(0, block);
}

static inline uint64_t pattern_sum(const uint64_t *words)
{
	uint64_t sums[4] = { 0 };

	for (size_t i = 0; i < PATTERN_WORDS; i += ARRAY_SIZE(sums))
		for (size_t lane = 0; lane < ARRAY_SIZE(sums); lane++)
			sums[lane] += words[i + lane];
	return sums[0] + sums[1] + sums[2] + sums[3];
}

/* `offset` and `bytes` are whole blocks of the stream. */
static inline void pattern_fill(uint64_t *words, uint64_t offset, uint64_t bytes)
{
	for (uint64_t block = offset / PATTERN_BLOCK_BYTES;
	     block < (offset + bytes) / PATTERN_BLOCK_BYTES; block++, words += PATTERN_WORDS) {
		uint64_t key = pattern_expected_sum(block), left = key;

		for (size_t i = 1; i < PATTERN_WORDS; i++)
			left -= words[i] = random_at(key, i);
		words[0] = left;
	}
}
