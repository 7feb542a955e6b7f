/* For the 128-bit vectors that every x86-64 and arm64 CPU has. */
#define KERNELS kernels_portable
#define LANES 4
#define TARGET
#include "workloads/embedding/kernels_template.h"
