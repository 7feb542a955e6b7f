/*
 * Zipf ranks for any exponent in constant time and memory, by rejection-inversion (Hoermann and
 * Derflinger, 1996).
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct zipf {
	double size, alpha;
	double area_low, area_high, always_accept;
};

struct zipf zipf_make(uint64_t size, double alpha);

/* A rank in [0, size), in proportion to (rank + 1)^-alpha; a function of `bits` alone. */
uint64_t zipf_rank(const struct zipf *zipf, uint64_t bits);
/* The same for many, each in place of its bits, and several times as fast. */
void zipf_ranks(const struct zipf *zipf, uint64_t *bits, size_t count);
