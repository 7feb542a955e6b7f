#ifdef __x86_64__
#define KERNELS kernels_avx2
#define LANES 8
#define TARGET __attribute__((target("avx2")))
#include "workloads/embedding/kernels_template.h"
#endif
