/*
 * Streams that are drawn from a distribution. Each lookup is a function of its position, so threads
 * generate their own parts and no table needs an index.
 */
#pragma once

#include "base/option.h"
#include "workloads/streams/stream.h"

/* A generator takes this one of its seed's random sequences, and leaves the rest to others. */
#define GENERATOR_SEQUENCE 0

enum distribution {
	DISTRIBUTION_UNIFORM,
	DISTRIBUTION_ZIPF,
	DISTRIBUTION_REUSE,
	DISTRIBUTION_TRACE, /* not generated: see replay.h */
};

enum hot_layout {
	HOT_SCATTERED,
	HOT_PACKED,
};

struct generator_spec {
	uint64_t seed;
	enum distribution distribution;
	double alpha;                /* for zipf */
	uint64_t reuse_window;       /* for reuse, like the next */
	struct numbers reuse_shares; /* REUSE_BINS of them, which add up to 1 */
	enum hot_layout layout;
	uint64_t phase_steps; /* 0: the hot rows never change */
	double drift;
};

/* Its spec is a generator_spec. Opening it fails as reuse_plan() does. */
extern const struct stream_type generated_stream;

/* Turns ranks, where 0 is the hottest, into the rows that have them at the table's lookup `first`.
 */
void generator_place_ranks(const struct stream *stream, size_t table, uint64_t first, size_t count,
                           uint64_t *ranks);
