#include "workloads/streams/stream.h"

void stream_shape_add_table(struct stream_shape *shape, uint64_t rows, uint64_t bag)
{
	*APPEND(shape->tables, shape->table_count) =
		(struct stream_table){ rows, bag, shape->items, shape->sample_lookups };
	shape->items += rows;
	shape->sample_lookups += bag;
	shape->largest_bag = MAX(shape->largest_bag, bag);
}

static int item_against_table(const void *key, const void *element)
{
	const struct stream_table *table = element;
	uint64_t item = *(const uint64_t *)key;

	return item < table->first_item ? -1 : item >= table->first_item + table->rows;
}

static int slot_against_table(const void *key, const void *element)
{
	const struct stream_table *table = element;
	uint64_t slot = *(const uint64_t *)key;

	return slot < table->first_slot ? -1 : slot >= table->first_slot + table->bag;
}

static size_t find_table(const struct stream_shape *shape, uint64_t key, comparison_fn_t against)
{
	const struct stream_table *table =
		bsearch(&key, shape->tables, shape->table_count, sizeof(*table), against);

	return (size_t)(table - shape->tables);
}

size_t stream_table_of_item(const struct stream_shape *shape, uint64_t item)
{
	return find_table(shape, item, item_against_table);
}

size_t stream_table_of_slot(const struct stream_shape *shape, uint64_t slot)
{
	return find_table(shape, slot, slot_against_table);
}

uint64_t stream_table_position(const struct stream_shape *shape, size_t table, uint64_t position)
{
	uint64_t bag = shape->tables[table].bag, first_slot = shape->tables[table].first_slot;
	uint64_t slot = position % shape->sample_lookups;

	return position / shape->sample_lookups * bag + MIN(slot - MIN(slot, first_slot), bag);
}

int stream_open(struct stream *stream, struct error *err)
{
	stream->state = xcalloc(1, stream->type->state_size);
	stream->step_lookups = stream_step_lookups_max(stream->shape);
	return stream->type->open(stream, err);
}

int stream_open_again(const struct stream *stream, bool is_uncached, struct stream *again,
                      struct error *err)
{
	if (stream_is_sequential(stream)) {
		*again = (struct stream){ stream->type, stream->shape, stream->spec, is_uncached };
		return stream_open(again, err);
	}
	*again = *stream;
	again->shares_state = true;
	return 0;
}

void stream_close(struct stream *stream)
{
	if (stream->state && !stream->shares_state) {
		stream->type->close(stream);
		free(stream->state);
	}
	stream->state = NULL;
}

int stream_seek(struct stream *stream, uint64_t step, struct error *err)
{
	for (; stream_is_sequential(stream) && stream->steps_read <= step; stream->steps_read++)
		TRY(stream->type->advance(stream, err));
	return 0;
}

size_t stream_items(const struct stream *stream, struct stream_span span, uint64_t *items)
{
	struct stream_lookups lookups = { items };

	stream_read(stream, span, &lookups);
	return lookups.count;
}

size_t stream_all_items(const struct stream *stream, uint64_t first_sample, uint64_t samples,
                        uint64_t *items)
{
	size_t count = 0;

	for (size_t t = 0; t < stream->shape->table_count; t++)
		count += stream_items(stream, (struct stream_span){ t, first_sample, samples },
		                      items + count);
	return count;
}

/* The ratio is a fraction in 32 bits, and a lookup changes its item where their sum carries. */
void stream_spread_changes(const struct stream_shape *shape, const struct stream_lookups *lookups)
{
	const uint64_t ratio = (uint64_t)ceil(shape->update_ratio * 0x1p32);
	const size_t count = lookups->count;
	uint64_t sum = lookups->position * ratio;
	bool *changes = lookups->changes;

	for (size_t i = 0; changes && i < count; i++, sum += ratio)
		changes[i] = ((sum & UINT32_MAX) + ratio) >> 32;
}
