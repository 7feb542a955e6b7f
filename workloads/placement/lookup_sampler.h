/*
 * Which tier served the lookups, from a sample of them. Each sample is located before its step
 * starts, and counts for the mean number of lookups between two samples. That number follows the
 * workload's speed, so the cost is the same on any machine, and a slow stretch weighs no more than
 * its lookups do.
 */
#pragma once

#include "workloads/placement/locator.h"

struct lookup_sample {
	uint64_t item, weight;
};

struct lookup_sampler {
	const struct store *store;
	struct locator *locator;
	struct served_tallies served;
	uint64_t *bag; /* room for one */

	/* Both are in lookups, with every bag counted as full. */
	uint64_t mean_gap, until_next;
	uint64_t draws;
	uint64_t period_start_ns, period_lookups, period_samples; /* since `mean_gap` was set */

	/* This step's samples that were in memory but not mapped. Their use will map them. */
	struct lookup_sample *unmapped;
	size_t unmapped_count;
};

void lookup_sampler_init(struct lookup_sampler *sampler, const struct store *store,
                         struct locator *locator);
/* `now_ns` is on a clock that stands still between windows. */
int lookup_sampler_before_step(struct lookup_sampler *sampler, uint64_t step, uint64_t now_ns,
                               struct error *err);
int lookup_sampler_after_step(struct lookup_sampler *sampler, struct error *err);
void lookup_sampler_free(struct lookup_sampler *sampler);
