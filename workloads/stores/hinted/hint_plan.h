/* When to hint, and in what ranges. Pure functions. */
#pragma once

#include "base/util.h"

#define HINT_LEAD_MAX 1024

/* Zeroed is before the first step. */
struct hint_pace {
	double period_ns; /* from one step's start to the next's, smoothed */
	uint64_t lead;    /* in steps, from 1 to HINT_LEAD_MAX */
};

struct hint_pace hint_pace_next(struct hint_pace last, uint64_t period_ns, uint64_t ahead_ns);

/*
 * A thread takes every `threads`th step. Given its next, and the step that is running, this is the
 * one to take. After a miss it is the furthest in sight, since the nearest would be missed too.
 */
uint64_t hint_catch_up(uint64_t next, uint64_t threads, uint64_t running, uint64_t lead);

/* How many of the pages, which rise, are consecutive from the first. */
size_t hint_run_length(const uint64_t *pages, size_t count);
