#include "workloads/embedding/contents.h"

#include "base/random.h"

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
static void fill_row(const struct embedding_spec *spec, uint64_t number, float *row)
{
	uint64_t key = random_at(random_at(spec->generator.seed, SEQUENCE_CONTENTS), number);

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

uint64_t contents_fill(const void *context, uint64_t first_row, size_t count, void *data)
{
	const struct embedding_spec *spec = context;

	for (size_t i = 0; i < count; i++)
		fill_row(spec, first_row + i, (float *)data + i * embedding_row_floats(spec));
	return 0;
}
