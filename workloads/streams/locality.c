#include "workloads/streams/locality.h"

#include <sys/mman.h>

#include "base/alloc.h"
#include "base/random.h"

#define CAPACITY_MIN 1024
#define CHUNK 1024
#define USES_MAX ((1 << (REUSE_BINS - 2)) + 1)
#define WINDOW_MASK ((UINT64_C(1) << 31) - 1)
#define AHEAD 32

static size_t home_of(const struct locality *locality, struct lookup lookup)
{
	/* The top bits, so that growing copies the slots in order. */
	return random_below(random_at(lookup.row, lookup.table), locality->capacity);
}

static inline struct row_count *slot_of(const struct locality *locality, struct lookup lookup,
                                        size_t home)
{
	for (size_t at = home;; at = (at + 1) & (locality->capacity - 1)) {
		struct row_count *slot = &locality->slots[at];

		/* One branch for both a hit and a free slot, which are mixed at random. */
		if ((slot->table == 0) |
		    ((slot->row == lookup.row) & (slot->table == lookup.table + 1)))
			return slot;
	}
}

static int grow(struct locality *locality, struct error *err)
{
	auto_free struct row_count *old = locality->slots;
	size_t old_capacity = locality->capacity;

	locality->capacity = MAX(2 * old_capacity, CAPACITY_MIN);
	TRY(alloc_array(&locality->slots, locality->capacity, "counting the distinct rows", err));
	/* Every probe is at a random place, so with base pages most would miss the TLB too. */
	madvise((void *)((uintptr_t)locality->slots & -page_size()),
	        locality->capacity * sizeof(*old), MADV_HUGEPAGE);
	for (size_t i = 0; i < old_capacity; i++) {
		struct lookup lookup = { old[i].table - 1U, old[i].row };

		if (old[i].table)
			*slot_of(locality, lookup, home_of(locality, lookup)) = old[i];
	}
	return 0;
}

static void close_window(struct locality *locality)
{
	for (size_t b = 0; b < REUSE_BINS; b++) {
		locality->bin_lookups[b] += locality->open_bin_lookups[b];
		locality->open_bin_lookups[b] = 0;
	}
}

/* A row's lookups move up the bins with it, so that closing a window need not visit every row. */
static inline void add_one(struct locality *restrict locality, struct lookup lookup, size_t home)
{
	struct row_count *slot = slot_of(locality, lookup, home);
	uint64_t window = locality->windows & WINDOW_MASK;
	uint64_t uses = slot->uses * (uint64_t)(slot->window == window);

	locality->distinct_rows += !slot->table;
	locality->open_bin_lookups[reuse_bin_of(uses)] -= uses;
	locality->open_bin_lookups[reuse_bin_of(uses + 1)] += uses + 1;
	*slot = (struct row_count){ lookup.row, (lookup.table + 1) & 0x1ffff, window & WINDOW_MASK,
		                    MIN(uses + 1, USES_MAX) & 0xffff };
	if (++locality->lookups == (locality->windows + 1) * locality->window) {
		close_window(locality);
		locality->windows++;
	}
}

/* Lookups must come in stream order, at least as far as which window they are in. */
static int add_lookups(struct locality *locality, const struct lookup *lookups, size_t count,
                       struct error *err)
{
	size_t homes[AHEAD] = { 0 };

	while (5 * (locality->distinct_rows + count) >= 3 * locality->capacity)
		TRY(grow(locality, err));
	for (size_t i = 0; i < count + AHEAD; i++) {
		if (i >= AHEAD)
			add_one(locality, lookups[i - AHEAD], homes[i % AHEAD]);
		if (i < count) {
			homes[i % AHEAD] = home_of(locality, lookups[i]);
			__builtin_prefetch(&locality->slots[homes[i % AHEAD]], 1);
		}
	}
	if (locality->pulses)
		++*locality->pulses;
	return 0;
}

int locality_add_log(struct locality *locality, struct log *log, struct error *err)
{
	int found;

	while ((found = log_next_many(log, err)) > 0)
		TRY(add_lookups(locality, log->lookups, log->count, err));
	return found < 0 || locality->lookups ? found : log_fail_empty(log, err);
}

/* Items are distinct over all tables, so they count as the rows of one. */
int locality_add_items(struct locality *locality, const uint64_t *items, size_t count,
                       struct error *err)
{
	struct lookup chunk[CHUNK];

	for (size_t first = 0; first < count; first += CHUNK) {
		for (size_t i = 0; i < MIN(CHUNK, count - first); i++)
			chunk[i] = (struct lookup){ 0, items[first + i] };
		TRY(add_lookups(locality, chunk, MIN(CHUNK, count - first), err));
	}
	return 0;
}

static int add_in_order(struct locality *locality, const struct stream *stream, uint64_t count,
                        struct error *err)
{
	CLEANUP(stream_close) struct stream again = { 0 };
	auto_free uint64_t *items = NULL;

	TRY(alloc_array(&items, stream->shape->sample_lookups, "a sample (workload.bag)", err));
	TRY(stream_open_again(stream, false, &again, err));
	for (uint64_t sample = 0, found; count; sample++, count -= found) {
		TRY(stream_seek(&again, sample / stream->shape->batch, err));
		found = stream_all_items(&again, sample, 1, items);
		found = MIN(found, count);
		TRY(locality_add_items(locality, items, found, err));
	}
	return 0;
}

/* Table by table, which is much the faster. A window may begin or end within a bag. */
static int add_window(struct locality *locality, const struct stream *stream, uint64_t from,
                      uint64_t to, struct error *err)
{
	const struct stream_shape *shape = stream->shape;
	auto_free uint64_t *items = xcalloc(MAX(CHUNK, shape->largest_bag), sizeof(*items));

	for (size_t t = 0; t < shape->table_count; t++) {
		uint64_t bag = shape->tables[t].bag, end = stream_table_position(shape, t, to);

		for (uint64_t at = stream_table_position(shape, t, from), count; at < end;
		     at += count) {
			uint64_t samples = MIN(MAX(CHUNK / bag, 1), divide_up(end, bag) - at / bag);

			stream_items(stream, (struct stream_span){ t, at / bag, samples }, items);
			count = MIN(samples * bag - at % bag, end - at);
			TRY(locality_add_items(locality, items + at % bag, count, err));
		}
	}
	return 0;
}

int locality_add_stream(struct locality *locality, const struct stream *stream, uint64_t first,
                        uint64_t count, struct error *err)
{
	if (stream_is_sequential(stream))
		return add_in_order(locality, stream, count, err);
	for (uint64_t from = first; from < first + count; from += locality->window)
		TRY(add_window(locality, stream, from, MIN(from + locality->window, first + count),
		               err));
	return 0;
}

struct locality_facts locality_finish(struct locality *locality)
{
	struct locality_facts facts = { locality->lookups, locality->distinct_rows,
		                        locality->window, locality->windows };
	uint64_t counted =
		locality->windows ? locality->windows * locality->window : locality->lookups;

	if (!locality->windows)
		close_window(locality);
	for (size_t b = 0; b < REUSE_BINS; b++)
		*APPEND(facts.reuse_shares.items, facts.reuse_shares.count) =
			(double)locality->bin_lookups[b] / (double)counted;
	return facts;
}

void locality_free(struct locality *locality)
{
	free(locality->slots);
	locality->slots = NULL;
}
