#define KERNELS streamer_portable
#define TARGET

#if defined(__x86_64__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define STORE_PAST(to, value) _mm_stream_si128((__m128i *)(to), (__m128i)(value))
#define FENCE() _mm_sfence()
#elif defined(__aarch64__)
#define VECTOR_BYTES 16
#define STORE_PAST(to, value)                                                                      \
	({                                                                                         \
		vector pair = (value);                                                             \
		__asm__ volatile("stnp %1, %2, %0" : "=Q"(*(to)) : "r"(pair[0]), "r"(pair[1]));    \
	})
#define FENCE() (void)0
#else
#define VECTOR_BYTES 16
#define STORE_PAST(to, value) (*(volatile vector *)(to) = (value))
#define FENCE() (void)0
#endif

#include "workloads/probes/streamer_template.h"
