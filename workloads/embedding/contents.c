#include "workloads/embedding/contents.h"

#include "base/random.h"

#define BLOCK_BYTES (2 * MIB)

/*
 * A page of zeros skips swap, and one that compresses stays in zswap or costs the drive less. So a
 * value has 29 random bits: its sign, its mantissa, and its exponent over 32 octaves.
 */
#define RANDOM_BITS 0x8fffffffu
#define WEIGHT_EXPONENT (95u << 23) /* 2^-32 up to 1 */
#define MEAN_EXPONENT (87u << 23)   /* 2^-40 up to 2^-8 */
#define SIGN 0x80000000u

static void fill_values(float *values, size_t count, uint64_t key, uint32_t mask, uint32_t exponent)
{
	uint64_t pair_mask = (uint64_t)mask << 32 | mask,
		 pair_exponent = (uint64_t)exponent << 32 | exponent;

	for (size_t i = 0; i < count; i += 2) {
		uint64_t pair = (random_at(key, i / 2) & pair_mask) + pair_exponent;

		if (i + 1 < count)
			memcpy(&values[i], &pair, sizeof(pair));
		else
			memcpy(&values[i], &pair, sizeof(float));
	}
}

/* Optimizer state starts as it would from a checkpoint, not at zero. */
void contents_fill_row(const struct embedding_spec *spec, uint64_t number, float *row)
{
	uint64_t key = random_at(random_at(spec->seed, PURPOSE_CONTENTS), number);

	fill_values(row, spec->dim, random_at(key, 0), RANDOM_BITS, WEIGHT_EXPONENT);
	if (spec->optimizer == OPTIMIZER_ADAGRAD)
		fill_values(row + spec->dim, 1, random_at(key, 1), RANDOM_BITS & ~SIGN,
		            WEIGHT_EXPONENT);
	if (spec->optimizer == OPTIMIZER_ADAM) {
		fill_values(row + spec->dim, spec->dim, random_at(key, 1), RANDOM_BITS,
		            MEAN_EXPONENT);
		fill_values(row + 2 * spec->dim, spec->dim, random_at(key, 2), RANDOM_BITS & ~SIGN,
		            WEIGHT_EXPONENT);
	}
}

void contents_fill(const struct embedding_spec *spec, float *data,
                   struct workload_progress *progress)
{
	uint64_t floats = embedding_row_floats(spec->dim, spec->optimizer);
	uint64_t block = BLOCK_BYTES / (floats * sizeof(float));

#pragma omp parallel for schedule(dynamic)
	for (uint64_t first = 0; first < spec->rows; first += block) {
		uint64_t end = MIN(first + block, spec->rows);

		for (uint64_t row = first; row < end; row++)
			contents_fill_row(spec, row, data + row * floats);
		progress->swept_bytes += (end - first) * floats * sizeof(float);
	}
}

uint64_t contents_checksum(const struct embedding_spec *spec, const struct paged_store *store,
                           const struct kernels *kernels, const struct kernel_args *args,
                           struct workload_progress *progress)
{
	uint64_t floats = args->row_floats, block = BLOCK_BYTES / (floats * sizeof(float)), sum = 0;
	const float *data = store->data;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
	for (uint64_t first = 0; first < spec->rows; first += block) {
		uint64_t end = MIN(first + block, spec->rows);
		uint64_t offset = first * floats * sizeof(float),
			 bytes = (end - first) * floats * sizeof(float);

		paged_store_expect(store, offset, bytes);
		for (uint64_t row = first; row < end; row++)
			sum += contents_row_checksum(kernels, args, row, data + row * floats);
		paged_store_discard(store, offset, bytes);
		progress->swept_bytes += bytes;
	}
	return sum;
}
