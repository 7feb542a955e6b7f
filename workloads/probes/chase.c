#include "workloads/probes/chase.h"

#include "base/random.h"
#include "workloads/threads/timer.h"

struct chase chase_build(char *start, uint64_t bytes, uint64_t key,
                         struct workload_progress *progress)
{
	const struct permutation order = permutation_make(bytes / CHASE_LINE_BYTES, key);
	void **first = (void **)(start + permutation_at(&order, 0) * CHASE_LINE_BYTES),
	     **last = first;

	for (uint64_t i = 1; i < order.size; i++) {
		last = *last = start + permutation_at(&order, i) * CHASE_LINE_BYTES;
		if (i % MIB == 0)
			progress->pulses++;
	}
	*last = first;
	return (struct chase){ first };
}

uint64_t chase_run_ns(struct chase *chase)
{
	void *const volatile *at = chase->at;
	uint64_t start_ns = clock_now_ns();

#pragma GCC unroll 16
	for (size_t i = 0; i < CHASE_LOADS; i++)
		at = *at;
	timer_fence();
	chase->at = (void *const *)at;
	return clock_now_ns() - start_ns;
}

void chase_time_each(struct chase *chase, size_t loads, struct histogram *load_ns)
{
	for (size_t i = 0; i < loads; i++) {
		histogram_add(load_ns, timer_read_ns(chase->at, 1), 1);
		chase->at = *chase->at;
	}
}
