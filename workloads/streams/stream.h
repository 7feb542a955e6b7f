/*
 * The stream seam: which items each step looks up, and which of those it changes. A stream never
 * knows what an item holds.
 *
 * Items are numbered from 0, and lie in tables; a row is an item's number within its table. A step
 * is a batch of samples, and a sample looks up a bag of rows in each table. The stream's order is
 * step, sample, table, place in the bag.
 */
#pragma once

#include <math.h>

#include "base/error.h"

#define STREAM_TABLES_MAX 65536

struct stream_table {
	uint64_t rows, bag;  /* a bag has at most this many lookups */
	uint64_t first_item; /* rows in the tables before this one */
	uint64_t first_slot; /* the sum of their bags */
};

struct stream_shape {
	uint64_t batch;
	double update_ratio; /* the share of lookups that change their item; with 0, none may */
	struct stream_table *tables;
	size_t table_count;
	uint64_t items, sample_lookups, largest_bag; /* over all tables */
};

static inline uint64_t stream_step_lookups_max(const struct stream_shape *shape)
{
	return shape->batch * shape->sample_lookups;
}

void stream_shape_add_table(struct stream_shape *shape, uint64_t rows, uint64_t bag);
/* The table that holds an item; and, with full bags, the one of a sample's lookup number `slot`. */
size_t stream_table_of_item(const struct stream_shape *shape, uint64_t item);
size_t stream_table_of_slot(const struct stream_shape *shape, uint64_t slot);
/* With full bags: how many of the stream's first `position` lookups are in this table. */
uint64_t stream_table_position(const struct stream_shape *shape, size_t table, uint64_t position);

/* What some samples look up in one table. Samples are counted from the start of step 0. */
struct stream_span {
	size_t table;
	uint64_t first_sample, samples;
};

/* The caller gives the arrays, with room for full bags. One that is NULL is not filled. */
struct stream_lookups {
	uint64_t *items;
	bool *changes;  /* for each lookup */
	uint32_t *bags; /* for each sample: how many of the lookups are its */
	size_t count;
	uint64_t position; /* how many lookups the table has had before these */
};

struct stream;

struct stream_type {
	size_t state_size; /* the stream's `state` has this much, zeroed before open() */
	int (*open)(struct stream *stream, struct error *err);
	/*
	 * Makes the next step the one that can be read. It is NULL if any samples can be read at
	 * any time, and every bag is then full.
	 */
	int (*advance)(struct stream *stream, struct error *err);
	/* Several threads may do this at once. */
	void (*read)(const struct stream *stream, struct stream_span span,
	             struct stream_lookups *lookups);
	/* It is also called after a failed open(). */
	void (*close)(struct stream *stream);
};

struct stream {
	/* The caller sets these, and keeps what they point to. */
	const struct stream_type *type;
	const struct stream_shape *shape;
	const void *spec; /* of the kind that the type names */
	bool is_uncached; /* what it reads from a file is dropped from the page cache */

	void *state;
	bool shares_state;
	uint64_t steps_read;
	uint64_t restarts; /* how often a log has come to its end and begun again */
	/* Of the step that can be read: its lookups, and the input that it took. */
	uint64_t step_lookups, step_input_bytes;
	/* Only for a stream of requests: when it came, from the first; and how long its prompt is.
	 */
	uint64_t step_time_ns, step_tokens;
};

/* Call stream_close() even after a failure. */
int stream_open(struct stream *stream, struct error *err);
/* The same for a second reader, at step 0: to replay the stream, or to run ahead of the first. */
int stream_open_again(const struct stream *stream, bool is_uncached, struct stream *again,
                      struct error *err);
void stream_close(struct stream *stream);

static inline bool stream_is_sequential(const struct stream *stream)
{
	return stream->type->advance;
}

/* Makes a step readable. Steps may be skipped, but never go back. */
int stream_seek(struct stream *stream, uint64_t step, struct error *err);

static inline void stream_read(const struct stream *stream, struct stream_span span,
                               struct stream_lookups *lookups)
{
	stream->type->read(stream, span, lookups);
}

/* Only the items. Each of these returns how many there are; the second takes table after table. */
size_t stream_items(const struct stream *stream, struct stream_span span, uint64_t *items);
size_t stream_all_items(const struct stream *stream, uint64_t first_sample, uint64_t samples,
                        uint64_t *items);

/* For read(): fills `changes`, spread evenly over a table's lookups so that the share is exact. */
void stream_spread_changes(const struct stream_shape *shape, const struct stream_lookups *lookups);
