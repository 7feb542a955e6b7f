#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS streamer_avx2
#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2")))
#define STORE_PAST(to, value) _mm256_stream_si256((__m256i *)(to), (__m256i)(value))
#define FENCE() _mm_sfence()
#include "workloads/probes/streamer_template.h"
#endif
