/* Timing of single memory accesses. */
#pragma once

#include "base/clock.h"
#include "base/util.h"

/* Nothing after this starts before every load ahead of it has its data. */
static inline void timer_fence(void)
{
#if defined(__x86_64__)
	__asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dsb ld; isb" ::: "memory");
#else
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* How long it takes to load every cache line of a range, the timer's own cost included. */
static inline uint64_t timer_read_ns(const void *start, size_t bytes)
{
	const volatile char *data = start;
	uint64_t before_ns = clock_now_ns();

	timer_fence();
	for (size_t at = 0; at < bytes; at += 64)
		(void)data[at];
	(void)data[bytes - 1];
	timer_fence();
	return clock_now_ns() - before_ns;
}

/* The least time that timer_read_ns() gives for something in the cache. */
static inline uint64_t timer_cost_ns(void)
{
	uint64_t least_ns = UINT64_MAX;

	for (int i = 0; i < 1000; i++) {
		uint64_t ns = timer_read_ns(&least_ns, 1);

		least_ns = MIN(least_ns, ns);
	}
	return least_ns;
}
