/*
 * What the managed store does in each step, on the workload's own threads. Its items are called
 * rows. Each thread draws its part of a coming batch and sorts the rows by shard. At the start of
 * each step, each shard's thread waits for this step's rows and starts to bring in the coming
 * one's. No row moves during the rest of the step, so none needs a lock.
 *
 * With all rows in memory most steps are direct: they bypass the shards, and each thread looks its
 * own rows up in the index.
 */
#pragma once

#include "workloads/stores/managed/learning.h"
#include "workloads/stores/managed/shard.h"
#include "workloads/stores/store.h"

/* How many lookups are drawn from the stream at once. */
#define MANAGED_DRAW_LOOKUPS 2048

/* A lookup that is to be timed. */
struct timed {
	uint32_t row;
	bool was_absent;
};

/* What a thread has of one known step. */
struct known_step {
	bool is_direct; /* it then has only `rows`, as places in the whole index, in the order of
	                   their use */
	/* Its own lookups, sorted by shard. Each shard's thread fills in their slots. */
	uint32_t *rows, *slots;
	size_t *shard_starts; /* in those, and then their end */
	uint32_t *positions;  /* of those, in the order of their use */

	/* Of its shard. */
	uint64_t moves; /* before the step was planned */
	struct timed *timed;
	size_t timed_count;
	uint64_t wait_ns;
};

struct thread_state {
	struct managed *store;
	struct team_part samples; /* its part of every batch */
	struct known_step *steps;
	const struct known_step *due;
	size_t lent; /* of that step's lookups */
	uint64_t *drawn;
	struct histogram *access_ns; /* its loan's */

	struct shard shard; /* if there is one with its number */
	uint64_t until_timed, unreported_bytes, sum;
};

struct managed {
	struct row_space space;
	struct region index;
	const struct store_request *request;
	struct stream stream;        /* a reader of its own, ahead of the workload's */
	uint64_t first_unknown_step; /* while it starts */
	struct thread_state **threads;
	size_t thread_count;
	struct item_visitor visitor; /* of the fill, and later of the checksum */
	struct learning learning;
	struct team_failure failure;
	struct served_tallies served;
	struct {
		_Atomic uint64_t *lookups, *fast_hits, *misses, *copied_up_bytes,
			*copied_down_bytes;
		_Atomic uint64_t *read_batches, *read_bytes, *write_bytes, *cleaned_bytes, *wait_ns;
	} tallies;
};

/* These are the functions of `struct store_type` that have the same names. */
int managed_start(struct store *base, struct error *err);
int managed_announce(struct store *base, uint64_t step, struct error *err);
bool managed_gather(struct store *base, uint64_t step, struct loan *loan);
void managed_lend(const struct store *base, size_t thread, const uint64_t *items, size_t count,
                  void **places);
void managed_claim(const struct store *base, void **places, size_t count);
void managed_take_back(struct store *base, uint64_t step, size_t thread);
int managed_end_step(struct store *base, struct error *err);
void managed_count(struct store *base);
