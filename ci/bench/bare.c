/*
 * The limit for lookups and training: the least work that touches the same rows. It has ready-made
 * indices, hashes nothing, and updates each row at once and without a lock, so its results differ
 * from run to run.
 *
 * usage: bare BYTES WARMUP_SECONDS SECONDS read|one-pass|two-pass
 *
 * It prints lookups a second. two-pass updates the rows only when the whole batch has been read.
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define DIM 128
#define BAG 16
#define AHEAD 16
#define INDICES (1 << 23)
#define STEP_LOOKUPS (1 << 16)

enum work {
	READ,
	ONE_PASS,
	TWO_PASS
};

static void prefetch(const float *row)
{
	__builtin_prefetch(row);
	__builtin_prefetch(row + 16);
}

static void gather(const float *table, const uint32_t *indices, float *restrict pooled)
{
	float sum[DIM] = { 0 };

	for (size_t i = 0; i < BAG; i++) {
		prefetch(table + (size_t)indices[i + AHEAD] * DIM);
		for (size_t d = 0; d < DIM; d++)
			sum[d] += table[(size_t)indices[i] * DIM + d];
	}
	memcpy(pooled, sum, sizeof(sum));
}

static void update(float *restrict table, const uint32_t *indices, const float *restrict pooled,
                   size_t ahead)
{
	for (size_t i = 0; i < BAG; i++) {
		prefetch(table + (size_t)indices[i + ahead] * DIM);
		for (size_t d = 0; d < DIM; d++)
			table[(size_t)indices[i] * DIM + d] -= 1e-9f * pooled[d];
	}
}

static double lookups_per_s(float *table, const uint32_t *indices, enum work work, double seconds)
{
	static float pooled[STEP_LOOKUPS / BAG][DIM];
	const double start = omp_get_wtime();
	size_t lookups = 0;

	for (; omp_get_wtime() - start < seconds; lookups += STEP_LOOKUPS) {
		const uint32_t *batch = indices + lookups % INDICES;

#pragma omp parallel for
		for (size_t at = 0; at < STEP_LOOKUPS; at += BAG) {
			float *sum = pooled[work == TWO_PASS ? at / BAG
			                                     : (size_t)omp_get_thread_num() * 16];

			gather(table, batch + at, sum);
			if (work == ONE_PASS)
				update(table, batch + at, sum, 0);
		}
		if (work != TWO_PASS)
			continue;
#pragma omp parallel for
		for (size_t at = 0; at < STEP_LOOKUPS; at += BAG)
			update(table, batch + at, pooled[at / BAG], AHEAD);
	}
	__asm__ volatile("" : : "r"(pooled) : "memory");
	return (double)lookups / (omp_get_wtime() - start);
}

int main(int argc, char **argv)
{
	static uint32_t indices[INDICES + AHEAD];
	const size_t bytes = argc == 5 ? strtoull(argv[1], NULL, 10) : 0,
		     rows = bytes / sizeof(float) / DIM;
	float *table =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	enum work work;

	if (!rows || table == MAP_FAILED)
		return 2;
	work = !strcmp(argv[4], "one-pass")   ? ONE_PASS
	       : !strcmp(argv[4], "two-pass") ? TWO_PASS
	                                      : READ;
	madvise(table, bytes, MADV_NOHUGEPAGE);
#pragma omp parallel for
	for (size_t i = 0; i < rows * DIM; i++)
		table[i] = 1;
	for (size_t i = 0; i < INDICES; i++)
		indices[i] = (uint32_t)((size_t)random() % rows);
	lookups_per_s(table, indices, work, strtod(argv[2], NULL));
	printf("%.0f\n", lookups_per_s(table, indices, work, strtod(argv[3], NULL)));
	return 0;
}
