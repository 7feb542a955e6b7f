#include "workloads/embedding/locality.h"

#define CAPACITY_MIN 1024
#define CHUNK 1024

static struct row_count *slot_of(const struct locality *locality, uint64_t key)
{
	size_t at = random_mix(key) & (locality->capacity - 1);

	while (locality->slots[at].key && locality->slots[at].key != key)
		at = (at + 1) & (locality->capacity - 1);
	return &locality->slots[at];
}

static void grow(struct locality *locality)
{
	auto_free struct row_count *old = locality->slots;
	size_t old_capacity = locality->capacity;

	locality->capacity = MAX(2 * old_capacity, CAPACITY_MIN);
	locality->slots = xcalloc(locality->capacity, sizeof(*old));
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].key)
			*slot_of(locality, old[i].key) = old[i];
}

/* The keys stay, to count distinct rows over all windows. */
static void close_window(struct locality *locality)
{
	for (size_t i = 0; i < locality->capacity; i++) {
		locality->bin_lookups[reuse_bin_of(locality->slots[i].uses)] +=
			locality->slots[i].uses;
		locality->slots[i].uses = 0;
	}
}

void locality_add(struct locality *locality, uint64_t table, uint64_t row)
{
	uint64_t key = (table << EMBEDDING_ROW_BITS | row) + 1;
	struct row_count *slot;

	if (4 * locality->distinct_rows >= 3 * locality->capacity)
		grow(locality);
	slot = slot_of(locality, key);
	locality->distinct_rows += !slot->key;
	*slot = (struct row_count){ key, slot->uses + 1 };
	if (++locality->lookups == (locality->windows + 1) * locality->window) {
		close_window(locality);
		locality->windows++;
	}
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
				if (locality->pulses)
					++*locality->pulses;
				stream_rows(stream, t, at, MIN(CHUNK, end - at), rows);
				for (size_t i = 0; i < MIN(CHUNK, end - at); i++)
					locality_add(locality, t, rows[i]);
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
