/* Each word is the one before plus a large odd number, which is cheap to make and does not
 * compress. */
#include "workloads/kvcache/block.h"

#include <inttypes.h>

#include "base/random.h"

#define WORDS (BLOCK_UNIT_BYTES / sizeof(uint64_t))
#define AHEAD_BYTES 2048 /* the CPU's own prefetcher starts anew on each page */
#define PAIRS (WORDS / 2)

/* Every x86-64 and arm64 has vectors of this size, and with them memory is the limit. */
typedef uint64_t pair __attribute__((vector_size(16)));

static uint64_t word_at(uint64_t id, uint64_t offset)
{
	return random_at(id, 0) + offset / sizeof(uint64_t) * RANDOM_GOLDEN;
}

static inline void start_line(pair *line, uint64_t id, uint64_t offset)
{
	for (size_t i = 0; i < PAIRS; i++)
		line[i] = word_at(id, offset) + (pair){ 2 * i, 2 * i + 1 } * RANDOM_GOLDEN;
}

void block_fill(void *data, uint64_t id, uint64_t offset, uint64_t bytes)
{
	pair line[PAIRS];

	start_line(line, id, offset);
	for (pair *to = data, *end = to + bytes / sizeof(pair); to < end; to += PAIRS) {
#pragma GCC unroll 4
		for (size_t i = 0; i < PAIRS; i++) {
			to[i] = line[i];
			line[i] += WORDS * RANDOM_GOLDEN;
		}
	}
}

static bool is_sound(const void *data, uint64_t id, uint64_t offset, uint64_t bytes)
{
	pair line[PAIRS], wrong = { 0 };

	start_line(line, id, offset);
	for (const pair *from = data, *end = from + bytes / sizeof(pair); from < end;
	     from += PAIRS) {
		__builtin_prefetch((const char *)from + AHEAD_BYTES);
#pragma GCC unroll 4
		for (size_t i = 0; i < PAIRS; i++) {
			wrong |= from[i] ^ line[i];
			line[i] += WORDS * RANDOM_GOLDEN;
		}
	}
	return !(wrong[0] | wrong[1]);
}

int block_verify(const void *data, uint64_t id, uint64_t offset, uint64_t bytes, const char *place,
                 struct error *err)
{
	const uint64_t *words = data;
	uint64_t at = 0;

	if (is_sound(data, id, offset, bytes))
		return 0;
	while (at + sizeof(*words) < bytes &&
	       words[at / sizeof(*words)] == word_at(id, offset + at))
		at += sizeof(*words);
	error_set(err, -EBADMSG, STATUS_CORRUPTION,
	          "data corruption: block %" PRIu64
	          " came back wrong from %s, at its byte %" PRIu64,
	          id, place, offset + at);
	return error_code(err);
}
