#include "workloads/streams/locality.h"

#include <sys/mman.h>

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

static void grow(struct locality *locality)
{
	auto_free struct row_count *old = locality->slots;
	size_t old_capacity = locality->capacity;

	locality->capacity = MAX(2 * old_capacity, CAPACITY_MIN);
	locality->slots = xcalloc(locality->capacity, sizeof(*old));
	/* Every probe is at a random place, so with base pages most would miss the TLB too. */
	madvise((void *)((uintptr_t)locality->slots & -page_size()),
	        locality->capacity * sizeof(*old), MADV_HUGEPAGE);
	for (size_t i = 0; i < old_capacity; i++) {
		struct lookup lookup = { old[i].table - 1U, old[i].row };

		if (old[i].table)
			*slot_of(locality, lookup, home_of(locality, lookup)) = old[i];
	}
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

void locality_add(struct locality *locality, const struct lookup *lookups, size_t count)
{
	size_t homes[AHEAD] = { 0 };

	while (5 * (locality->distinct_rows + count) >= 3 * locality->capacity)
		grow(locality);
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
}

void locality_add_rows(struct locality *locality, uint64_t table, const uint64_t *rows,
                       size_t count)
{
	struct lookup chunk[CHUNK];

	for (size_t first = 0; first < count; first += CHUNK) {
		for (size_t i = 0; i < MIN(CHUNK, count - first); i++)
			chunk[i] = (struct lookup){ table, rows[first + i] };
		locality_add(locality, chunk, MIN(CHUNK, count - first));
	}
}

int locality_add_log(struct locality *locality, struct log *log, struct error *err)
{
	int found;

	while ((found = log_next_many(log, err)) > 0)
		locality_add(locality, log->lookups, log->count);
	return found < 0 || locality->lookups ? found : log_fail_empty(log, err);
}

void locality_add_stream(struct locality *locality, const struct stream *stream, uint64_t first,
                         uint64_t count)
{
	uint64_t rows[CHUNK];

	for (uint64_t from = first; from < first + count; from += locality->window) {
		uint64_t to = MIN(from + locality->window, first + count);

		for (size_t t = 0; t < stream->spec->table_count; t++) {
			uint64_t end = stream_table_position(stream, t, to);

			for (uint64_t at = stream_table_position(stream, t, from); at < end;
			     at += CHUNK) {
				stream_rows(stream, t, at, MIN(CHUNK, end - at), rows);
				locality_add_rows(locality, t, rows, MIN(CHUNK, end - at));
			}
		}
	}
}

json_t *locality_finish(struct locality *locality)
{
	uint64_t counted =
		locality->windows ? locality->windows * locality->window : locality->lookups;
	json_t *doc = json_object();

	if (!locality->windows)
		close_window(locality);
	doc_set_count(doc, "lookups", locality->lookups);
	doc_set_count(doc, "distinct_rows", locality->distinct_rows);
	doc_set_count(doc, "reuse_window", locality->window);
	doc_set_count(doc, "windows", locality->windows);
	for (size_t b = 0; b < REUSE_BINS; b++)
		json_array_append_new(
			doc_array(doc, "reuse_shares"),
			doc_new_number((double)locality->bin_lookups[b] / (double)counted));
	return doc;
}

void locality_free(struct locality *locality)
{
	free(locality->slots);
	locality->slots = NULL;
}
