/*
 * One training step on all threads. Forward, each thread pools its part of the batch and files an
 * update for each row with the thread that owns the row. Backward, each owner applies its updates
 * in sample order. So no row needs a lock, and the result is the same at any thread count.
 */
#pragma once

#include "model/workload.h"
#include "workloads/embedding/kernels.h"
#include "workloads/stores/store.h"

struct lane;

struct trainer {
	/* The caller sets these. */
	struct batch batch;
	const struct kernels *kernels;
	const struct store *store;
	size_t threads, prefetch;
	uint64_t access_sample;

	struct kernel_args args;
	struct lane **lanes; /* one for each thread */
	size_t *pass_ends;   /* tables are trained a few at a time, to bound the buffers */
	size_t pass_count;
	double beta1_power, beta2_power;
};

void trainer_init(struct trainer *trainer);
/* Steps must come in order, from 0. Returns how many lookups got a gradient write. */
uint64_t trainer_step(struct trainer *trainer, uint64_t step);
void trainer_drain(struct trainer *trainer, struct histogram *access_ns);
/* Covers every pooled output so far. */
uint64_t trainer_output_checksum(const struct trainer *trainer);
void trainer_free(struct trainer *trainer);
