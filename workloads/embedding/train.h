/*
 * One training step on all threads. Forward, each thread pools its part of the batch and files an
 * update for each row with the thread that owns the row. Backward, each owner applies its updates
 * in sample order. So no row needs a lock, and the result is the same at any thread count.
 *
 * In a large batch, a row has left the CPU's cache by the time of its update. So there, the rows
 * that are looked up only once are updated early, as soon as their sample's gradient is known.
 * Nothing else reads them in that step, so the result is the same.
 */
#pragma once

#include "workloads/embedding/spec.h"
#include "workloads/stores/store.h"

struct lane;
struct repeats;

struct trainer {
	const struct embedding_spec *spec;
	struct store *store;
	size_t threads;
	const struct kernels *kernels;
	struct kernel_args args;
	struct lane **lanes;      /* one for each thread */
	struct repeats **repeats; /* likewise */
	bool updates_early;
	size_t *pass_ends; /* tables are trained a few at a time, to bound the buffers */
	size_t pass_count;
	size_t pass_tables_max, pass_lookups_max; /* of one sample */
	uint64_t label_key;
	double beta1_power, beta2_power;
};

/* The spec's `isa` must have been chosen. */
int trainer_init(struct trainer *trainer, const struct embedding_spec *spec, struct store *store,
                 size_t threads, struct error *err);
/* Steps must come in order, from 0. Returns how many lookups got a gradient write. */
uint64_t trainer_step(struct trainer *trainer, uint64_t step);
void trainer_drain(struct trainer *trainer, struct histogram *access_ns);
/* Covers every pooled output so far. */
uint64_t trainer_output_checksum(const struct trainer *trainer);
/* The rows' part, as an item_visitor whose context is the trainer. */
uint64_t trainer_rows_checksum(const void *context, uint64_t first_row, size_t count, void *data);
void trainer_free(struct trainer *trainer);
