/* The rows of a step, whether they are generated or replayed. */
#pragma once

#include "workloads/embedding/replay.h"

struct batch {
	const struct stream *stream;
	const struct replay *replay; /* if not NULL, its batch stands in for the stream's */
};

/* How many lookups a table has had before this sample's. A replayed bag need not be full. */
static inline uint64_t batch_position(const struct batch *batch, size_t t, uint64_t sample)
{
	const struct replay *replay = batch->replay;

	return replay ? replay->positions[replay_index(replay, t, sample)]
	              : sample * batch->stream->spec->tables[t].bag;
}

/* As a fraction in 32 bits. */
static inline uint64_t batch_update_ratio(const struct embedding_spec *spec)
{
	return (uint64_t)ceil(spec->update_ratio * 0x1p32);
}

/* Spreads a table's updated lookups evenly, so that their number is exact. */
static inline bool batch_is_updated(uint64_t position, uint64_t ratio)
{
	return ((position * ratio & UINT32_MAX) + ratio) >> 32;
}

/* What some samples look up in one table, numbered over all tables. Returns how many. */
static inline size_t batch_rows(const struct batch *batch, size_t t, uint64_t first_sample,
                                uint64_t samples, uint64_t *rows)
{
	const struct table table = batch->stream->spec->tables[t];
	size_t count = samples * table.bag;

	if (batch->replay)
		count = replay_rows(batch->replay, t, first_sample, samples, rows);
	else
		stream_rows(batch->stream, t, first_sample * table.bag, count, rows);
	for (size_t i = 0; table.first_row && i < count; i++)
		rows[i] += table.first_row;
	return count;
}

static inline size_t batch_all_rows(const struct batch *batch, uint64_t first_sample,
                                    uint64_t samples, uint64_t *rows)
{
	size_t count = 0;

	for (size_t t = 0; t < batch->stream->spec->table_count; t++)
		count += batch_rows(batch, t, first_sample, samples, rows + count);
	return count;
}
