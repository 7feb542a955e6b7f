/*
 * The access stream. Its order is step, sample, table, place in the bag. Each lookup is a function
 * of its position, so threads generate their own parts and no table needs an index.
 */
#pragma once

#include "base/random.h"
#include "workloads/streams/reuse.h"
#include "workloads/streams/zipf.h"

struct table_stream {
	uint64_t key, drift_key;
	struct permutation scatter; /* from rank to row, which spreads hot rows over pages */
	struct zipf zipf;
};

struct stream {
	const struct embedding_spec *spec;
	struct table_stream *tables;
	struct reuse_table *reuse;
};

/* Fails as reuse_plan() does. Call stream_free() even then. */
int stream_init(struct stream *stream, const struct embedding_spec *spec, struct error *err);
void stream_free(struct stream *stream);

/* The rows of `count` lookups in one table. `first` counts that table's lookups alone.
 * A trace has none: see replay.h. */
void stream_rows(const struct stream *stream, size_t table, uint64_t first, size_t count,
                 uint64_t *rows);

/* How many of the stream's first `position` lookups are in this table. */
uint64_t stream_table_position(const struct stream *stream, size_t table, uint64_t position);
