#include "workloads/probes/streamer.h"

#include "base/clock.h"

#define CHUNK_BYTES_MAX (2 * MIB)
#define CHUNKS_MIN 4 /* for each thread, so that two seldom have the same */
#define PACED_BYTES (4 * KIB)

void streamer_init(struct streamer *streamer, char *data, uint64_t bytes,
                   const struct probe_spec *spec, uint64_t threads)
{
	static const struct streamer_kernels *const sets[] = {
		[ISA_PORTABLE] = &streamer_portable,
#ifdef __x86_64__
		[ISA_AVX2] = &streamer_avx2,
		[ISA_AVX512] = &streamer_avx512,
#endif
	};
	static const unsigned int accesses[STREAMER_PATTERNS] = { 1, 1, 1, 2, 3, 2 };

	if (spec->pattern == STREAMER_COPY || spec->pattern == STREAMER_TWO_TO_ONE)
		bytes /= 2;
	*streamer = (struct streamer){ sets[spec->isa]->of[spec->pattern], data, data + bytes,
		                       CHUNK_BYTES_MAX, .accesses = accesses[spec->pattern] };
	while (streamer->chunk_bytes > KIB && bytes / streamer->chunk_bytes < CHUNKS_MIN * threads)
		streamer->chunk_bytes /= 2;
	streamer->chunks = bytes / streamer->chunk_bytes;
}

uint64_t streamer_run(struct streamer *streamer, uint64_t end_ns, double bytes_per_ns)
{
	uint64_t piece = isinf(bytes_per_ns) ? streamer->chunk_bytes
	                                     : MIN(PACED_BYTES, streamer->chunk_bytes);
	uint64_t start_ns = clock_now_ns(), moved = 0, at = 0, chunk_end = 0;

	for (uint64_t now_ns = start_ns; now_ns < end_ns; now_ns = clock_now_ns()) {
		if ((double)moved > bytes_per_ns * (double)(now_ns - start_ns + 1))
			continue;
		if (at == chunk_end) {
			at = streamer->cursor++ % streamer->chunks * streamer->chunk_bytes;
			chunk_end = at + streamer->chunk_bytes;
		}
		streamer->kernel(streamer->own + at, streamer->other + at, piece);
		at += piece;
		moved += piece * streamer->accesses;
	}
	return moved;
}
