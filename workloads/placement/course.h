/* The fast tier's share of the lookups over one phase of the hot set, in even slices of time. */
#pragma once

#include "model/job_reply.h"

#define COURSE_POINTS_MAX 128

/* Running totals. */
struct course_point {
	uint64_t ns, step, samples, lookups, fast_lookups;
};

/* Zeroed is empty. When it is full, every second point is dropped. */
struct course {
	struct course_point points[COURSE_POINTS_MAX + 1];
	size_t count;
	unsigned int thinnings;
};

/* Offer a point before every step. The first is the phase's start. */
void course_offer(struct course *course, struct course_point point);
/* How many steps it covers. */
uint64_t course_steps(const struct course *course);
/* Adds its slices to a list on the heap. */
void course_slices(const struct course *course, struct share_slice **slices, size_t *count);
