#include "workloads/embedding/kernels.h"

const struct kernels *kernels_for(enum isa isa)
{
	static const struct kernels *const sets[] = {
		[ISA_PORTABLE] = &kernels_portable,
#ifdef __x86_64__
		[ISA_AVX2] = &kernels_avx2,
		[ISA_AVX512] = &kernels_avx512,
#endif
	};

	return sets[isa];
}
