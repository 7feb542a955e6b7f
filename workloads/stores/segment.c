#include "workloads/stores/segment.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/units.h"
#include "sys/memory/pages.h"

#define LOCK_SLICE_BYTES (64 * MIB)
#define VERIFIED_PAGES 1024
#define BATCH_ROWS_MAX (UINT64_C(1) << 30) /* with a step's, their numbers fit 32 bits */

#define for_each_extent(item, segment)                                                             \
	for (const struct extent *(item) = (segment)->extents;                                     \
	     (item) && (item) < (segment)->extents + (segment)->extent_count; (item)++)

static void allocate(struct segment *segment, const struct embedding_spec *spec, uint64_t bytes)
{
	auto_free struct claim *claims = xcalloc(spec->table_count, sizeof(*claims));

	for (size_t t = 0; t < spec->table_count; t++) {
		const struct table *table = &spec->tables[t];

		claims[t] =
			(struct claim){ { table->first_row * segment->row_bytes,
			                  (table->first_row + table->rows) * segment->row_bytes },
			                (double)table->bag / (double)table->rows };
	}
	segment->extents = extents_allocate(claims, spec->table_count, bytes, page_size(),
	                                    &segment->extent_count);
	for_each_extent(extent, segment)
		segment->bytes += extent->end - extent->start;
}

static int lock(const struct segment *segment, const struct extent *extent, struct error *err)
{
	TRY(pages_place(segment->data + extent->start, extent->end - extent->start, PAGES_BIND,
	                segment->nodes, err));
	for (uint64_t at = extent->start; at < extent->end; at += LOCK_SLICE_BYTES) {
		if (mlock(segment->data + at, MIN(extent->end - at, LOCK_SLICE_BYTES)) < 0) {
			(void)fail_errno(err, "cannot lock the segment's %s",
			                 units_bytes((double)segment->bytes).text);
			return with_remedy(err, "run as root, or raise ulimit -l");
		}
		segment->progress->pulses++;
	}
	return 0;
}

int segment_open(struct segment *segment, void *data, const struct embedding_spec *spec,
                 const json_t *job, struct workload_progress *progress, struct error *err)
{
	const json_t *options = doc_get(job, "mechanisms.segment");
	uint64_t capacity;

	*segment =
		(struct segment){ data,
		                  embedding_row_floats(spec->dim, spec->optimizer) * sizeof(float),
		                  progress, idset_from_json(doc_get(job, "slow_nodes")) };
	allocate(segment, spec,
	         (uint64_t)(doc_number(options, "share") * doc_number(job, "slow_bytes")));
	for_each_extent(extent, segment)
		TRY(lock(segment, extent, err));
	progress->tallies[TALLY_SEGMENT_BYTES] = segment->bytes;

	/* Each lookup of a step sets at most one more row waiting. */
	segment->batch_rows =
		MIN(1 + (uint64_t)(doc_number(options, "batch") * (double)segment->bytes) /
	                            segment->row_bytes,
	            BATCH_ROWS_MAX);
	capacity = segment->batch_rows + spec->batch * spec->sample_lookups;
	segment->index_size = 2 * capacity;
	segment->index = xcalloc(segment->index_size, sizeof(*segment->index));
	segment->homes = xcalloc(capacity, sizeof(*segment->homes));
	return paged_store_open(&segment->waiting, capacity * segment->row_bytes, HUGE_PAGES_NO,
	                        NULL, err);
}

static int set_access(const struct segment *segment, int access, struct error *err)
{
	for_each_extent(extent, segment)
		if (mprotect(segment->data + extent->start, extent->end - extent->start, access) <
		    0)
			return fail_errno(err, "cannot change the segment's protection");
	return 0;
}

int segment_protect(const struct segment *segment, struct error *err)
{
	return set_access(segment, PROT_READ, err);
}

static float *waiting_row(const struct segment *segment, uint32_t number)
{
	return (float *)((char *)segment->waiting.data + number * segment->row_bytes);
}

static uint64_t next_place(const struct segment *segment, uint64_t at)
{
	return at + 1 == segment->index_size ? 0 : at + 1;
}

float *segment_locate(struct segment *segment, float *home, bool to_write)
{
	uint64_t offset = (uintptr_t)home - (uintptr_t)segment->data, at;
	uint32_t number;

	if (!extents_overlap(segment->extents, segment->extent_count,
	                     (struct extent){ offset, offset + segment->row_bytes }))
		return home;
	at = random_below(random_mix(offset), segment->index_size);
	for (uint32_t entry; (entry = segment->index[at]); at = next_place(segment, at))
		if (segment->homes[entry - 1] == home)
			return waiting_row(segment, entry - 1);
	if (!to_write)
		return home;

	number = segment->count++;
	segment->homes[number] = home;
	while (!atomic_compare_exchange_strong(&segment->index[at], &(uint32_t){ 0 }, number + 1))
		at = next_place(segment, at);
	return memcpy(waiting_row(segment, number), home, segment->row_bytes);
}

int segment_open_up(struct segment *segment, struct error *err)
{
	uint32_t count = segment->count;

	TRY(set_access(segment, PROT_READ | PROT_WRITE, err));
#pragma omp parallel for
	for (uint32_t i = 0; i < count; i++)
		memcpy(segment->homes[i], waiting_row(segment, i), segment->row_bytes);
	memset((void *)segment->index, 0, segment->index_size * sizeof(*segment->index));
	segment->count = segment->counted = 0;
	return 0;
}

int segment_apply(struct segment *segment, struct error *err)
{
	_Atomic uint64_t *tallies = segment->progress->tallies;
	uint32_t count = segment->count;

	tallies[TALLY_COPIED_UP_BYTES] += (count - segment->counted) * segment->row_bytes;
	segment->counted = count;
	if (count < segment->batch_rows)
		return 0;
	TRY(segment_open_up(segment, err));
	tallies[TALLY_COPIED_DOWN_BYTES] += count * segment->row_bytes;
	tallies[TALLY_SEGMENT_FLUSHES]++;
	return segment_protect(segment, err);
}

int segment_verify(const struct segment *segment, json_t *facts, struct error *err)
{
	uint64_t pages = segment->bytes / page_size(), count = MIN(pages, VERIFIED_PAGES),
		 before = 0, strays = 0;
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
		strays += !idset_has(segment->nodes, places[i]);
	if ((double)strays > PAGES_STRAY_SHARE_MAX * (double)count)
		doc_set_text(facts, "invalid", "%s of the segment's pages had left the slow tier",
		             units_percent((double)strays / (double)count).text);
	return 0;
}

void segment_close(struct segment *segment)
{
	paged_store_close(&segment->waiting);
	hwloc_bitmap_free(segment->nodes);
	free(segment->extents);
	free(segment->homes);
	free((void *)segment->index);
}
