/* Runs every kernel on seeded data. Needs no library, so that it can be built for another CPU. */
#pragma once

#include "base/random.h"
#include "workloads/embedding/kernels.h"

static inline uint64_t kernels_fingerprint(const struct kernels *kernels)
{
	enum {
		DIM_MAX = 470,
		ROWS = 5,
		AHEAD = 2
	};
	float table[ROWS][3 * DIM_MAX], direction[DIM_MAX], pooled[DIM_MAX + 1];
	void *rows[ROWS + AHEAD] = { table[0], table[1], table[2], table[1],
		                     table[4], table[0], table[0] };
	uint32_t keys[3 * DIM_MAX];
	uint64_t fingerprint = 0;

	for (size_t round = 0; round < 3 * DIM_MAX; round++) {
		size_t dim = 1 + round / 3;
		enum optimizer optimizer = (enum optimizer)(round % 3);
		const size_t row_floats[] = { dim, dim + 1, 3 * dim };
		struct kernel_args args = {
			dim, row_floats[optimizer], AHEAD, optimizer, direction, keys, 0.003f
		};
		struct update updates[ROWS];

		for (size_t d = 0; d < 3 * DIM_MAX; d++) {
			for (size_t r = 0; r < ROWS; r++)
				table[r][d] =
					(float)(random_unit(random_at(random_at(round, r), d)) -
				                (d < dim ? 0.5 : 0));
			direction[d % DIM_MAX] = table[3][d];
			keys[d] = (uint32_t)random_at(0, d) | 1;
		}
		kernels->pool(&args, rows, ROWS, pooled);
		fingerprint = random_at(fingerprint, kernels->hash(&args, pooled, dim));
		kernels->gradient(&args, 0.7f, pooled);
		for (size_t r = 0; r < ROWS; r++)
			updates[r] = (struct update){ rows[r], pooled };
		kernels->update(&args, updates, ROWS);
		for (size_t r = 0; r < ROWS; r++)
			fingerprint = random_at(fingerprint,
			                        kernels->hash(&args, table[r], args.row_floats));
	}
	return fingerprint;
}
