#ifdef __x86_64__
#define KERNELS kernels_avx512
#define LANES 16
#define TARGET __attribute__((target("avx512f")))
#include "workloads/embedding/kernels_template.h"
#endif
