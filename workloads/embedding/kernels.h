/*
 * The inner loops, once for each instruction set. All give the same bits: each lane does the same
 * operations in the same order, and nothing is fused.
 */
#pragma once

#include "workloads/isa.h"

enum optimizer {
	OPTIMIZER_SGD,
	OPTIMIZER_ADAGRAD,
	OPTIMIZER_ADAM,
};

/* A gradient is `dim` values, followed by the mean of their squares. */
struct update {
	float *row;
	const float *gradient;
};

struct kernel_args {
	size_t dim, row_floats, prefetch;
	enum optimizer optimizer;
	const float *direction;    /* the target of a pooled vector is its label times this */
	const uint32_t *hash_keys; /* one odd number for each float of a row */
	float adam_rate;           /* the learning rate, with this step's bias correction */
};

#define LEARNING_RATE 0.01f
#define ADAM_BETA1 0.9f
#define ADAM_BETA2 0.999f
#define EPSILON 1e-8f

struct kernels {
	/* Sums `bag` rows in order. The array goes on for args->prefetch valid entries more. */
	void (*pool)(const struct kernel_args *args, void *const *rows, size_t bag, float *pooled);
	/* Turns a pooled vector, in place, into the gradient of a Huber loss. */
	void (*gradient)(const struct kernel_args *args, float label, float *pooled);
	/* Applies the updates in order. */
	void (*update)(const struct kernel_args *args, const struct update *updates, size_t count);
	/* Any change to one value changes it. */
	uint32_t (*hash)(const struct kernel_args *args, const float *values, size_t count);
};

extern const struct kernels kernels_portable, kernels_avx2, kernels_avx512;

/* `isa` is one that isa_choose() gave. */
const struct kernels *kernels_for(enum isa isa);
