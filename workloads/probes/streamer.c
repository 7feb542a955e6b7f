#include "workloads/probes/streamer.h"

#include "base/clock.h"
#include "base/text.h"
#include "workloads/embedding/kernels.h"

#define CHUNK_BYTES_MAX (2 * MIB)
#define CHUNKS_MIN 4 /* for each thread, so that two seldom have the same */
#define PACED_BYTES (4 * KIB)

int streamer_init(struct streamer *streamer, char *data, uint64_t bytes, const json_t *spec,
                  json_t *facts, struct error *err)
{
	static const struct stream_kernels *const sets[] = {
#ifdef __x86_64__
		&stream_avx512,
		&stream_avx2,
#endif
		&stream_portable,
	};
	static const unsigned int accesses[STREAM_PATTERNS] = { 1, 1, 1, 2, 3, 2 };
	auto_words struct words names = { 0 };
	const struct kernels *chosen;
	size_t pattern = 0, set = 0;

	TRY(kernels_choose(doc_text(spec, "isa"), &chosen, err));
	while (set + 1 < ARRAY_SIZE(sets) && !text_equal(sets[set]->name, chosen->name))
		set++;
	words_split(&names, STREAM_PATTERN_NAMES, ',');
	while (pattern + 1 < STREAM_PATTERNS &&
	       !text_equal(names.items[pattern], doc_text(spec, "pattern")))
		pattern++;
	doc_set_text(facts, "isa", "%s", chosen->name);

	if (pattern == STREAM_COPY || pattern == STREAM_TWO_TO_ONE)
		bytes /= 2;
	*streamer = (struct streamer){ sets[set]->of[pattern], data, data + bytes, CHUNK_BYTES_MAX,
		                       .accesses = accesses[pattern] };
	while (streamer->chunk_bytes > KIB &&
	       bytes / streamer->chunk_bytes < CHUNKS_MIN * doc_count(spec, "threads"))
		streamer->chunk_bytes /= 2;
	streamer->chunks = bytes / streamer->chunk_bytes;
	return 0;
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
