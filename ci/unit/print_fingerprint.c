/* Prints what the portable kernels and the Zipf sampler compute, to compare between CPUs. */
#include <inttypes.h>

#include "ci/unit/kernels_hash.h"
#include "workloads/streams/zipf.h"

int main(void)
{
	struct zipf zipf = zipf_make(20000000000, 0.9);
	uint64_t fingerprint = kernels_fingerprint(&kernels_portable);

	for (uint64_t i = 0; i < 100000; i += 100) {
		uint64_t ranks[100];

		for (size_t n = 0; n < 100; n++)
			ranks[n] = random_at(1, i + n);
		zipf_ranks(&zipf, ranks, 100);
		for (size_t n = 0; n < 100; n++)
			fingerprint = random_at(fingerprint, ranks[n]);
	}
	printf("%016" PRIx64 "\n", fingerprint);
	return 0;
}
