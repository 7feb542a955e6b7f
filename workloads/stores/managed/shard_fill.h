/*
 * A shard's first state. Where rows get updated, that is the state of a store that has run for a
 * long time: rows in memory are dirty, and the log has been round. A store that began clean and
 * half empty would write nothing for the whole of a short trial.
 */
#pragma once

#include "workloads/stores/managed/shard.h"

struct shard_start {
	row_visitor *make; /* writes each row's first value */
	/* Whether a row is to start in the slow tier, as far as that has room. It may be NULL. */
	bool (*starts_slow)(void *context, uint64_t row);
	void *context;
	double update_ratio; /* the share of lookups that change their row */
};

/* Once, after shard_open(). */
int shard_fill(struct shard *shard, const struct shard_start *start, struct error *err);
