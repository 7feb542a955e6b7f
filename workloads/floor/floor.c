/*
 * Spans come in order of their ends. Each takes the frame of memory that became free last before it
 * began, if any did. That keeps as many as can be kept (Faigle and Nawijn; Carlisle and Lloyd,
 * 1995).
 */
#include "workloads/floor/floor.h"

#include "base/alloc.h"

#define PREFETCH_USES 16

/* Of one epoch and one size of memory. A span that ends in an epoch frees its frame there. */
struct floor_frames {
	uint32_t free_count;
	uint32_t earlier; /* if there are none, an epoch at or after the last that has any */
};

static int account_init(struct floor_account *account, const struct floor *floor,
                        const uint64_t *sizes, struct error *err)
{
	TRY(alloc_array(&account->last, floor->items, "the floor (run.floor)", err));
	account->frames =
		xcalloc((floor->epochs + 2U) * floor->size_count, sizeof(*account->frames));
	for (size_t size = 0; size < floor->size_count; size++) {
		account->frames[size].free_count =
			(uint32_t)MIN(MIN(sizes[size], floor->items), UINT32_MAX);
		for (uint32_t epoch = 1; epoch < floor->epochs + 2U; epoch++)
			account->frames[epoch * floor->size_count + size].earlier = epoch - 1;
	}
	return 0;
}

int floor_init(struct floor *floor, uint64_t items, size_t epochs, const uint64_t *sizes,
               size_t size_count, struct error *err)
{
	*floor = (struct floor){ items, size_count, (uint16_t)epochs };
	TRY(account_init(&floor->reads, floor, sizes, err));
	return account_init(&floor->writes, floor, sizes, err);
}

/* An epoch that is past gains no frames, so the search may shorten its own path. */
static void keep_if_possible(struct floor_account *account, size_t stride, uint32_t start,
                             uint32_t end)
{
	for (size_t size = 0; size < stride; size++) {
		struct floor_frames *frames = account->frames + size;
		uint32_t at = start;

		while (at && !frames[at * stride].free_count) {
			uint32_t next = frames[at * stride].earlier;

			if (!frames[next * stride].free_count)
				next = frames[at * stride].earlier = frames[next * stride].earlier;
			at = next;
		}
		if (frames[at * stride].free_count) {
			frames[at * stride].free_count--;
			frames[end * stride].free_count++;
		} else {
			account->lost[size]++;
		}
	}
}

static void use(struct floor *floor, size_t epoch, uint64_t item, bool writes)
{
	uint16_t now = (uint16_t)(epoch + 1), *read = &floor->reads.last[item],
		 *written = &floor->writes.last[item];

	/* A first use is a span from the start, so memory begins with what serves it best. */
	if (*read != now)
		keep_if_possible(&floor->reads, floor->size_count, *read, now);
	*read = now;
	if (!writes)
		return;
	if (*written && *written != now)
		keep_if_possible(&floor->writes, floor->size_count, *written, now);
	*written = now;
}

static void prefetch(const struct floor_account *account, size_t stride, uint64_t later,
                     uint64_t sooner)
{
	const struct floor_frames *frames = &account->frames[account->last[sooner] * stride];

	__builtin_prefetch(&account->last[later]);
	__builtin_prefetch(frames);
	__builtin_prefetch(frames + stride - 1);
}

void floor_add(struct floor *floor, size_t epoch, const uint64_t *uses, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t later = uses[MIN(i + PREFETCH_USES, count - 1)] / 2,
			 sooner = uses[MIN(i + PREFETCH_USES / 4, count - 1)] / 2;

		prefetch(&floor->reads, floor->size_count, later, sooner);
		prefetch(&floor->writes, floor->size_count, later, sooner);
		use(floor, epoch, uses[i] / 2, uses[i] % 2);
	}
}

/* What is still dirty at the end must be in memory then. */
void floor_finish(struct floor *floor)
{
	for (uint64_t item = 0; item < floor->items; item++)
		if (floor->writes.last[item])
			keep_if_possible(&floor->writes, floor->size_count,
			                 floor->writes.last[item], floor->epochs + 1U);
}

void floor_free(struct floor *floor)
{
	free(floor->reads.last);
	free(floor->reads.frames);
	free(floor->writes.last);
	free(floor->writes.frames);
}
