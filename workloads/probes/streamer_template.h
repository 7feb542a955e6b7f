/*
 * The body of every streamer_*.c, which first defines:
 *
 *   KERNELS             the table's symbol
 *   VECTOR_BYTES        the size of a vector register
 *   TARGET              the attribute that enables the instruction set
 *   STORE_PAST(to, v)   a store that goes past the caches, and FENCE(), which completes those
 *
 * Accesses are volatile, so that the compiler neither drops them nor calls memset or memcpy.
 */
#include "workloads/probes/streamer_kernels.h"

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));

#define FOR_EACH_VECTOR(i, bytes)                                                                  \
	_Pragma("GCC unroll 8") for (size_t(i) = 0; (i) < (bytes) / 512 * (512 / VECTOR_BYTES);    \
	                             (i)++)

/* Not zero, which some processors and devices take a short cut for. */
static inline TARGET vector filler(const void *at)
{
	return (vector){ 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9 } ^ (uintptr_t)at;
}

static TARGET void streamer_read(void *own, UNUSED const void *other, size_t bytes)
{
	const volatile vector *from = own;

	FOR_EACH_VECTOR(i, bytes)
		(void)from[i];
}

static TARGET void streamer_write(void *own, UNUSED const void *other, size_t bytes)
{
	volatile vector *to = own;
	vector value = filler(own);

	FOR_EACH_VECTOR(i, bytes)
		to[i] = value;
}

static TARGET void streamer_nt_write(void *own, UNUSED const void *other, size_t bytes)
{
	vector *to = own, value = filler(own);

	FOR_EACH_VECTOR(i, bytes)
		STORE_PAST(&to[i], value);
	FENCE();
}

static TARGET void streamer_copy(void *own, const void *other, size_t bytes)
{
	const volatile vector *from = other;
	vector *to = own;

	FOR_EACH_VECTOR(i, bytes)
		STORE_PAST(&to[i], from[i]);
	FENCE();
}

static TARGET void streamer_two_to_one(void *own, const void *other, size_t bytes)
{
	const volatile vector *from = other;
	volatile vector *to = own;

	FOR_EACH_VECTOR(i, bytes)
		to[i] += from[i];
}

static TARGET void streamer_one_to_one(void *own, UNUSED const void *other, size_t bytes)
{
	volatile vector *to = own;
	vector value = filler(own);

	FOR_EACH_VECTOR(i, bytes)
		to[i] += value;
}

const struct streamer_kernels KERNELS = { { streamer_read, streamer_write, streamer_nt_write,
	                                    streamer_copy, streamer_two_to_one,
	                                    streamer_one_to_one } };
