#include "sys/memory/frames.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>

#include "sys/memory/zoneinfo.h"

/* A node is judged in this many stretches at most, each by this many of its pages. */
#define STRETCHES_MAX 512
#define STRETCH_MIN_BYTES (2 * MIB)
#define SAMPLES 64
#define IMMOVABLE (UINT64_C(1) << KPF_UNEVICTABLE | UINT64_C(1) << KPF_NOPAGE)

static int by_start(const void *a, const void *b)
{
	return compare_uint64(&((const struct frame_range *)a)->start,
	                      &((const struct frame_range *)b)->start);
}

/* From its first frame to its last. It is empty if the node has no memory. */
static struct frame_range span_of(const struct zoneinfo *info, int node)
{
	struct frame_range span = { UINT64_MAX, 0 };

	for_each(zone, info->zones, info->count) {
		if (zone->node != node || !zone->managed)
			continue;
		span.start = MIN(span.start, zone->first_frame * info->page_bytes);
		span.end = MAX(span.end, (zone->first_frame + zone->spanned) * info->page_bytes);
	}
	return span;
}

static bool has_addresses_to_itself(const struct zoneinfo *info, int node)
{
	const struct frame_range own = span_of(info, node);

	for_each(zone, info->zones, info->count) {
		const struct frame_range other = span_of(info, zone->node);

		if (zone->node != node && other.start < own.end && own.start < other.end)
			return false;
	}
	return own.end;
}

static bool is_immovable(int page_flags, struct frame_range stretch)
{
	uint64_t first = stretch.start / page_size(),
		 pages = (stretch.end - stretch.start) / page_size();

	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t flags, frame = first + (pages - 1) * i / (SAMPLES - 1);

		if (pread(page_flags, &flags, sizeof(flags), (off_t)(frame * sizeof(flags))) !=
		            sizeof(flags) ||
		    !(flags & IMMOVABLE))
			return false;
	}
	return true;
}

static void add_span(int page_flags, struct frame_range span, struct frame_ranges *ranges)
{
	uint64_t step = roundup(divide_up(span.end - span.start, STRETCHES_MAX), STRETCH_MIN_BYTES);
	struct frame_range *last = NULL;

	for (uint64_t at = span.start - span.start % step; at < span.end; at += step) {
		const struct frame_range stretch = { MAX(at, span.start),
			                             MIN(at + step, span.end) };

		if (is_immovable(page_flags, stretch))
			continue;
		if (!last || last->end != stretch.start) {
			last = APPEND(ranges->items, ranges->count);
			last->start = stretch.start;
		}
		last->end = stretch.end;
	}
}

int frames_find_unlocked(const char *root, hwloc_const_bitmap_t nodes, struct frame_ranges *ranges,
                         struct error *err)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	auto_free char *path = xasprintf("%s/proc/kpageflags", root);
	/* Where it cannot be read, nothing is left out. */
	auto_fd int page_flags = open(path, O_RDONLY | O_CLOEXEC);

	TRY(zoneinfo_read(root, &info, err));
	for_each_id(node, nodes) {
		if (!has_addresses_to_itself(&info, node))
			return fail_host(err,
			                 "node %d has no range of physical addresses to itself, so "
			                 "its pages cannot be distinguished from another node's",
			                 node);
		add_span(page_flags, span_of(&info, node), ranges);
	}
	if (ranges->count)
		qsort(ranges->items, ranges->count, sizeof(*ranges->items), by_start);
	return 0;
}
