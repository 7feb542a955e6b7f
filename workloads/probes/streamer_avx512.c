#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS streamer_avx512
#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx512f")))
#define STORE_PAST(to, value) _mm512_stream_si512((void *)(to), (__m512i)(value))
#define FENCE() _mm_sfence()
#include "workloads/probes/streamer_template.h"
#endif
