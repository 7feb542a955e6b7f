/*
 * The body of every kernels_*.c, which first defines:
 *
 *   KERNELS          the table's symbol
 *   LANES            floats in a vector register
 *   TARGET           the attribute that enables the instruction set
 *
 * Pooling, where the time goes, is written in vectors. The compiler widens the other loops.
 */
#include <string.h>

#include "workloads/embedding/kernels.h"

#define LINE_BYTES 64
/* Of a row. The CPU follows on by itself, and more would only take its buffers from other rows. */
#define PREFETCH_BYTES 128
#define BLOCK_VECTORS 16
#define SQUARE_LANES 16 /* fixed, so that this sum has one order on every CPU */

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

static inline TARGET void prefetch_row(const float *row, size_t floats)
{
	for (size_t at = 0; at < floats * sizeof(float) && at < PREFETCH_BYTES; at += LINE_BYTES)
		__builtin_prefetch((const char *)row + at, 1);
}

/*
 * Sums `count` vectors of each row, from column `first`. `count` is a constant, so the sums stay in
 * registers: a store for each row would fill the store queue, and halve the misses in flight.
 */
static inline __attribute__((always_inline)) TARGET void pool_columns(void *const *rows, size_t bag,
                                                                      size_t ahead, size_t first,
                                                                      const size_t count,
                                                                      float *pooled)
{
	const size_t prefetched =
		count * sizeof(vector) < PREFETCH_BYTES ? count * sizeof(vector) : PREFETCH_BYTES;
	vector sums[BLOCK_VECTORS];

#pragma GCC unroll 16
	for (size_t v = 0; v < count; v++)
		sums[v] = (vector){ 0 };
	for (size_t i = 0; i < bag; i++) {
		const vector *row = (const vector *)((const float *)rows[i] + first);
		const char *later = (const char *)((const float *)rows[i + ahead] + first);

		/* Hides how they were made, or gcc spends a register on each vector's offset. */
		__asm__("" : "+r"(row), "+r"(later));
		if (ahead) {
#pragma GCC unroll 16
			for (size_t at = 0; at < prefetched; at += LINE_BYTES)
				__builtin_prefetch(later + at);
		}
#pragma GCC unroll 16
		for (size_t v = 0; v < count; v++)
			sums[v] += row[v];
	}
#pragma GCC unroll 16
	for (size_t v = 0; v < count; v++)
		((vector *)(pooled + first))[v] = sums[v];
}

static TARGET void pool(const struct kernel_args *args, void *const *rows, size_t bag,
                        float *pooled)
{
	const size_t dim = args->dim, ahead = args->prefetch;
	size_t d = 0;

	for (; d + BLOCK_VECTORS * LANES <= dim; d += BLOCK_VECTORS * LANES)
		pool_columns(rows, bag, ahead, d, BLOCK_VECTORS, pooled);
	for (; d + 8 * LANES <= dim; d += 8 * LANES)
		pool_columns(rows, bag, ahead, d, 8, pooled);
	for (; d + 4 * LANES <= dim; d += 4 * LANES)
		pool_columns(rows, bag, ahead, d, 4, pooled);
	for (; d + 2 * LANES <= dim; d += 2 * LANES)
		pool_columns(rows, bag, ahead, d, 2, pooled);
	for (; d + LANES <= dim; d += LANES)
		pool_columns(rows, bag, ahead, d, 1, pooled);
	for (; d < dim; d++) {
		pooled[d] = 0;
		for (size_t i = 0; i < bag; i++)
			pooled[d] += ((const float *)rows[i])[d];
	}
}

static inline TARGET float mean_square(const float *values, size_t count)
{
	float lanes[SQUARE_LANES] = { 0 }, sum = 0;
	size_t d = 0;

	for (; d + SQUARE_LANES <= count; d += SQUARE_LANES)
		for (size_t l = 0; l < SQUARE_LANES; l++)
			lanes[l] += values[d + l] * values[d + l];
	for (size_t l = 0; d + l < count; l++)
		lanes[l] += values[d + l] * values[d + l];
	for (size_t l = 0; l < SQUARE_LANES; l++)
		sum += lanes[l];
	return sum / (float)count;
}

static TARGET void gradient(const struct kernel_args *args, float label, float *restrict pooled)
{
	const float *restrict direction = args->direction;
	const size_t dim = args->dim;

	for (size_t d = 0; d < dim; d++) {
		float error = pooled[d] - label * direction[d];

		error = error < 1 ? error : 1;
		pooled[d] = error > -1 ? error : -1;
	}
	if (args->optimizer == OPTIMIZER_ADAGRAD)
		pooled[dim] = mean_square(pooled, dim);
}

static inline TARGET void descend(float *restrict row, const float *restrict slope, size_t dim,
                                  float rate)
{
	for (size_t d = 0; d < dim; d++)
		row[d] -= rate * slope[d];
}

static inline TARGET void adam(float *restrict row, float *restrict mean, float *restrict square,
                               const float *restrict slope, size_t dim, float rate)
{
	for (size_t d = 0; d < dim; d++) {
		mean[d] = ADAM_BETA1 * mean[d] + (1 - ADAM_BETA1) * slope[d];
		square[d] = ADAM_BETA2 * square[d] + (1 - ADAM_BETA2) * (slope[d] * slope[d]);
		row[d] -= rate * mean[d] / (sqrtf(square[d]) + EPSILON);
	}
}

static TARGET void update(const struct kernel_args *args, const struct update *updates,
                          size_t count)
{
	const size_t dim = args->dim, ahead = args->prefetch;

	for (size_t i = 0; i < count; i++) {
		float *row = updates[i].row;
		const float *slope = updates[i].gradient;

		if (ahead && i + ahead < count)
			prefetch_row(updates[i + ahead].row, args->row_floats);
		switch (args->optimizer) {
		case OPTIMIZER_SGD:
			descend(row, slope, dim, LEARNING_RATE);
			break;
		case OPTIMIZER_ADAGRAD:
			row[dim] += slope[dim];
			descend(row, slope, dim, LEARNING_RATE / (sqrtf(row[dim]) + EPSILON));
			break;
		case OPTIMIZER_ADAM:
			adam(row, row + dim, row + 2 * dim, slope, dim, args->adam_rate);
			break;
		}
	}
}

static TARGET uint32_t hash(const struct kernel_args *args, const float *values, size_t count)
{
	uint32_t sum = 0;

	for (size_t d = 0; d < count; d++) {
		uint32_t bits;

		memcpy(&bits, &values[d], sizeof(bits));
		/* Without the shift, two flipped signs would cancel. */
		sum += (bits ^ bits >> 15) * args->hash_keys[d];
	}
	return sum;
}

const struct kernels KERNELS = { pool, gradient, update, hash };
