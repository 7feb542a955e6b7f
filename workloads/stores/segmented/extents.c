#include "workloads/stores/segmented/extents.h"

/* Among equals the later table comes first, so that neighbours join up. */
static int coldest_first(const void *a, const void *b)
{
	const struct table_heat *x = a, *y = b;

	return (x->heat > y->heat) - (x->heat < y->heat)
	               ?: (x->table.start < y->table.start) - (x->table.start > y->table.start);
}

static int by_start(const void *a, const void *b)
{
	const struct table_heat *x = a, *y = b;

	return (x->table.start > y->table.start) - (x->table.start < y->table.start);
}

struct extent *extents_allocate(struct table_heat *heats, size_t table_count, uint64_t bytes,
                                uint64_t page_bytes, size_t *count)
{
	struct extent *extents = NULL;
	size_t served = 0;

	qsort(heats, table_count, sizeof(*heats), coldest_first);
	for (; served < table_count && bytes; served++) {
		struct extent *table = &heats[served].table;

		table->start = table->end - MIN(table->end - table->start, bytes);
		bytes -= table->end - table->start;
	}
	qsort(heats, served, sizeof(*heats), by_start);

	*count = 0;
	for (size_t i = 0; i < served && *count < EXTENTS_MAX;) {
		struct extent joined = heats[i++].table;

		while (i < served && heats[i].table.start == joined.end)
			joined.end = heats[i++].table.end;
		joined = (struct extent){ roundup(joined.start, page_bytes),
			                  joined.end / page_bytes * page_bytes };
		if (joined.start < joined.end)
			*APPEND(extents, *count) = joined;
	}
	return extents;
}

bool extents_overlap(const struct extent *extents, size_t count, struct extent range)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (extents[middle].end <= range.start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && extents[low].start < range.end;
}
