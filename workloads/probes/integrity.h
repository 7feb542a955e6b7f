/* The data that the integrity probe writes, and what a wrong word of it says. Pure functions. */
#pragma once

#include "base/random.h"
#include "base/util.h"

#define INTEGRITY_CHUNK_BYTES (8 * MIB)

/* An odd generation is the complement of the one before, so every bit is tested in both states. */
static inline uint64_t integrity_mask(uint64_t generation)
{
	return random_mix(generation / 2) ^ -(generation % 2);
}

/* No two words of a generation are alike. */
static inline uint64_t integrity_word(uint64_t key, uint64_t index, uint64_t mask)
{
	return random_at(key, index) ^ mask;
}

/* The index whose word this would be: integrity_word(), undone. */
static inline uint64_t integrity_index(uint64_t key, uint64_t word, uint64_t mask)
{
	uint64_t x = word ^ mask;

	x = (x ^ x >> 31 ^ x >> 62) * UINT64_C(0x319642b2d24d8ec3);
	x = (x ^ x >> 27 ^ x >> 54) * UINT64_C(0x96de1b173f119089);
	x = x ^ x >> 30 ^ x >> 60;
	return (x - key) * UINT64_C(0xf1de83e19937733d) - 1;
}
