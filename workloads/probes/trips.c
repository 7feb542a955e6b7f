#include "workloads/probes/trips.h"

#include <sys/mman.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sys/memory/pages.h"

#define EVICT_TIMEOUT_NS (120 * NS_PER_S)
#define PAGES_PURPOSE "the list of pages to move (workload.size)"

/* A page that is already there reports success without a copy, so only the others are sent. */
int trip_to_node(char *start, uint64_t bytes, int node, _Atomic uint64_t *moved_bytes,
                 struct error *err)
{
	size_t page = page_size(), total = bytes / page, count = 0;
	auto_free int *targets = NULL;
	auto_free void **pages = NULL;
	long moved;

	TRY(alloc_array(&targets, total, PAGES_PURPOSE, err));
	TRY(alloc_array(&pages, total, PAGES_PURPOSE, err));
	for (size_t i = 0; i < total; i++)
		pages[i] = start + i * page;
	TRY(pages_nodes(pages, total, targets, err));
	for (size_t i = 0; i < total; i++) {
		if (targets[i] >= 0 && targets[i] != node) {
			pages[count] = pages[i];
			targets[count++] = node;
		}
	}
	moved = pages_move(pages, count, targets, err);
	if (moved < 0)
		return (int)moved;
	*moved_bytes += (uint64_t)moved * page;
	return 0;
}

/*
 * A page that was paged out stays in the swap cache, and would come back without a read. Once it
 * is clean, mapping it and paging it out again frees it without another write.
 */
int trip_to_swap(char *start, uint64_t bytes, size_t spared, struct error *err)
{
	size_t page = page_size(), total = bytes / page, left;
	auto_free unsigned char *cached = NULL;
	uint64_t deadline_ns = clock_now_ns() + EVICT_TIMEOUT_NS;

	TRY(alloc_array(&cached, total, PAGES_PURPOSE, err));
	do {
		if (madvise(start, bytes, MADV_PAGEOUT) < 0)
			return fail_errno(err, "cannot page out");
		clock_sleep_ns(50 * NS_PER_MS);
		if (mincore(start, bytes, cached) < 0)
			return fail_errno(err, "cannot query which pages are in memory");
		left = 0;
		for (size_t i = 0; i < total; i++) {
			if (cached[i] & 1) {
				(void)*(volatile char *)(start + i * page);
				left++;
			}
		}
	} while (left > spared && clock_now_ns() < deadline_ns);
	return left > spared ? fail_host(err, "%zu pages could not be swapped out", left) : 0;
}
