/*
 * A generated stream, made smaller by a factor in both its rows and its lookups. A cache that is
 * smaller by the same factor misses as often, so a stream of terabytes can be studied in a second.
 *
 * Each of its rows stands for `factor` rows of about the same heat. Every lookup is drawn from the
 * real distribution, and so none is wasted, as most would be if a sample of the rows was followed.
 */
#pragma once

#include "workloads/streams/generator.h"
#include "workloads/streams/reuse.h"
#include "workloads/streams/zipf.h"

struct timed_lookup;

struct miniature {
	const struct stream_shape *real;
	double factor;
	struct stream_shape shape;
	struct generator_spec placing;
	struct stream placer; /* it turns the miniature's ranks into its items */
	struct zipf *zipfs;
	struct reuse_table *plans;

	uint64_t slice_lookups, slices; /* of the real stream */
	uint64_t draws;
	struct timed_lookup *timed;
	struct stream_lookups lookups;
};

/* After this many lookups the real stream is alike again: a reuse window, a phase, or 0. */
double miniature_period(const struct stream_shape *shape, const struct generator_spec *spec);

/* `factor` is at least 1. `miniature` must not move. Close it even after a failure. */
int miniature_open(struct miniature *self, const struct stream_shape *shape,
                   const struct generator_spec *spec, double factor, struct error *err);
/* Fills `lookups` with what stands for the real stream's next `slice_lookups`. */
void miniature_advance(struct miniature *self);
void miniature_close(struct miniature *self);
