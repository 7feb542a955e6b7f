/*
 * A locked store in the slow tier, which the kernel neither moves nor swaps, and which is
 * write-protected. A changed item is copied out and used there, until enough of them have gathered
 * to be written back in one batch. So lookups always see the latest values.
 */
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/units.h"
#include "workloads/stores/segmented/extents.h"
#include "workloads/stores/segmented/parameters.h"
#include "workloads/stores/store.h"

#define LOCK_SLICE_BYTES (64 * MIB)
#define VERIFIED_PAGES 1024
#define BATCH_ITEMS_MAX (UINT64_C(1) << 30) /* with a step's, their numbers fit 32 bits */
#define WAITING_PURPOSE "the rows that wait for the segment (segment_batch)"

struct segment {
	char *data; /* of all items */
	uint64_t item_bytes;
	struct extent *extents; /* the parts of `data` that it has */
	size_t extent_count;
	uint64_t bytes;

	/* The items that wait, where each belongs, and a hash table of their numbers plus one. */
	struct region waiting;
	void **homes;
	_Atomic uint32_t *index;
	uint64_t index_size, batch_items;
	_Atomic uint32_t count;
	uint32_t counted; /* in the tallies */
	_Atomic uint64_t *copied_up_bytes, *copied_down_bytes, *flushes;
};

static void allocate(struct segment *segment, const struct stream_shape *shape, uint64_t bytes)
{
	auto_free struct table_heat *heats = xcalloc(shape->table_count, sizeof(*heats));

	for (size_t t = 0; t < shape->table_count; t++) {
		const struct stream_table *table = &shape->tables[t];

		heats[t].table.start = table->first_item * segment->item_bytes;
		heats[t].table.end = (table->first_item + table->rows) * segment->item_bytes;
		heats[t].heat = (double)table->bag / (double)table->rows;
	}
	segment->extents = extents_allocate(heats, shape->table_count, bytes, page_size(),
	                                    &segment->extent_count);
	for_each(extent, segment->extents, segment->extent_count)
		segment->bytes += extent->end - extent->start;
}

static int lock(const struct segment *segment, const struct extent *extent,
                const struct worker *worker, struct error *err)
{
	TRY(pages_place(segment->data + extent->start, extent->end - extent->start, PAGES_BIND,
	                worker->job.slow_nodes, err));
	for (uint64_t at = extent->start; at < extent->end; at += LOCK_SLICE_BYTES) {
		if (mlock(segment->data + at, MIN(extent->end - at, LOCK_SLICE_BYTES)) < 0) {
			(void)fail_errno(err, "cannot lock the segment's %s",
			                 units_bytes((double)segment->bytes).text);
			return with_remedy(err, "run as root, or raise ulimit -l");
		}
		worker->progress->pulses++;
	}
	return 0;
}

/* It takes its memory here, before the fill takes the slow tier. */
static int open_segment(struct store *store, const json_t *options, struct error *err)
{
	const struct stream_shape *shape = store->request->stream->shape;
	const struct worker *worker = store->request->worker;
	struct segment *segment = store->state;
	struct segment_parameters parameters;
	uint64_t capacity;

	schema_read(&segment_parameters_schema, options, &parameters);
	segment->data = store->memory.data;
	segment->item_bytes = store->request->item_bytes;
	allocate(segment, shape, (uint64_t)(parameters.share * (double)worker->job.slow_bytes));
	for_each(extent, segment->extents, segment->extent_count)
		TRY(lock(segment, extent, worker, err));
	*workload_tally(worker->progress, "segment_bytes") = segment->bytes;
	segment->flushes = workload_tally(worker->progress, "segment_flushes");
	segment->copied_down_bytes = workload_tally(worker->progress, "copied_down_bytes");
	segment->copied_up_bytes = workload_tally(worker->progress, "copied_up_bytes");

	segment->batch_items =
		MIN(1 + (uint64_t)(parameters.batch * (double)segment->bytes) / segment->item_bytes,
	            BATCH_ITEMS_MAX);
	/* Each lookup of a step sets at most one more item waiting. */
	capacity = segment->batch_items + stream_step_lookups_max(shape);
	segment->index_size = 2 * capacity;
	TRY(alloc_array(&segment->index, segment->index_size, WAITING_PURPOSE, err));
	TRY(alloc_array(&segment->homes, capacity, WAITING_PURPOSE, err));
	return region_open(&segment->waiting, capacity * segment->item_bytes, HUGE_PAGES_NO, err);
}

static int set_access(const struct segment *segment, int access, struct error *err)
{
	for_each(extent, segment->extents, segment->extent_count)
		if (mprotect(segment->data + extent->start, extent->end - extent->start, access) <
		    0)
			return fail_errno(err, "cannot change the segment's protection");
	return 0;
}

static int protect(struct store *store, struct error *err)
{
	return set_access(store->state, PROT_READ, err);
}

static void *waiting_item(const struct segment *segment, uint32_t number)
{
	return (char *)segment->waiting.data + number * segment->item_bytes;
}

static uint64_t next_place(const struct segment *segment, uint64_t at)
{
	return at + 1 == segment->index_size ? 0 : at + 1;
}

static bool covers(const struct segment *segment, uint64_t offset)
{
	return extents_overlap(segment->extents, segment->extent_count,
	                       (struct extent){ offset, offset + segment->item_bytes });
}

/* Where an item is at present. `home` may also be the place of one that is waiting already. */
static void *locate(struct segment *segment, void *home, bool to_write)
{
	uint64_t offset = (uintptr_t)home - (uintptr_t)segment->data, at;
	uint32_t number;

	if (!covers(segment, offset))
		return home;
	at = random_below(random_mix(offset), segment->index_size);
	for (uint32_t entry; (entry = segment->index[at]); at = next_place(segment, at))
		if (segment->homes[entry - 1] == home)
			return waiting_item(segment, entry - 1);
	if (!to_write)
		return home;

	number = segment->count++;
	segment->homes[number] = home;
	while (!atomic_compare_exchange_strong(&segment->index[at], &(uint32_t){ 0 }, number + 1))
		at = next_place(segment, at);
	return memcpy(waiting_item(segment, number), home, segment->item_bytes);
}

static void lend(const struct store *store, size_t thread, const uint64_t *items, size_t count,
                 void **places)
{
	store_locate(store->below, thread, items, count, places);
	for (size_t i = 0; i < count; i++)
		places[i] = locate(store->state, places[i], false);
}

static void claim(const struct store *store, void **places, size_t count)
{
	for (size_t i = 0; i < count; i++)
		places[i] = locate(store->state, places[i], true);
}

static bool shields(const struct store *store, uint64_t item)
{
	return covers(store->state, item * store->request->item_bytes);
}

/* It leaves the segment writable. */
static int write_back(struct segment *segment, struct error *err)
{
	uint32_t count = segment->count;

	TRY(set_access(segment, PROT_READ | PROT_WRITE, err));
#pragma omp parallel for
	for (uint32_t i = 0; i < count; i++)
		memcpy(segment->homes[i], waiting_item(segment, i), segment->item_bytes);
	memset((void *)segment->index, 0, segment->index_size * sizeof(*segment->index));
	segment->count = segment->counted = 0;
	return 0;
}

static int end_step(struct store *store, struct error *err)
{
	struct segment *segment = store->state;
	uint32_t count = segment->count;

	*segment->copied_up_bytes += (count - segment->counted) * segment->item_bytes;
	segment->counted = count;
	if (count < segment->batch_items)
		return 0;
	TRY(write_back(segment, err));
	*segment->copied_down_bytes += count * segment->item_bytes;
	++*segment->flushes;
	return protect(store, err);
}

/* The trial is invalid unless a sample of its pages is on the slow nodes. */
static int verify(const struct segment *segment, struct worker *worker, struct error *err)
{
	uint64_t pages = segment->bytes / page_size(), count = MIN(pages, VERIFIED_PAGES);
	uint64_t before = 0, strays = 0;
	const struct extent *extent = segment->extents;
	void *addresses[VERIFIED_PAGES];
	int places[VERIFIED_PAGES];

	for (size_t i = 0; i < count; i++) {
		uint64_t offset = pages_sample(pages, count, i, 0) * page_size();

		for (; offset - before >= extent->end - extent->start; extent++)
			before += extent->end - extent->start;
		addresses[i] = segment->data + extent->start + (offset - before);
	}
	TRY(pages_locate(getpid(), addresses, count, places, err));
	for (size_t i = 0; i < count; i++)
		strays += !idset_has(worker->job.slow_nodes, places[i]);
	if ((double)strays > PAGES_STRAY_SHARE_MAX * (double)count)
		worker_facts_invalidate(&worker->facts,
		                        "%s of the segment's pages had left the slow tier",
		                        units_percent((double)strays / (double)count).text);
	return 0;
}

static int stop(struct store *store, struct error *err)
{
	struct segment *segment = store->state;

	TRY(verify(segment, store->request->worker, err));
	TRY(write_back(segment, err));
	region_close(&segment->waiting);
	free(segment->extents);
	free(segment->homes);
	free((void *)segment->index);
	/* With no extents, every item is at home. */
	*segment = (struct segment){ 0 };
	return 0;
}

const struct store_type segment_store = {
	.level = STORE_LEVEL_HOST,
	.state_size = sizeof(struct segment),
	.open = open_segment,
	.start = protect,
	.lend = lend,
	.claim = claim,
	.end_step = end_step,
	.shields = shields,
	.stop = stop,
};
