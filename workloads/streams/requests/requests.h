/*
 * Streams of requests to a language model. A step is one request, with one sample and one table.
 * Its items are the ids of its prompt's blocks, in order: any 64 bits, and equal for a shared
 * prefix.
 */
#pragma once

#include "workloads/streams/stream.h"

#define REQUEST_BLOCKS_MAX 65536

/* The state of each of these streams starts with this. */
struct request {
	uint64_t *ids;
	size_t count;
};

/* The shape for requests of up to this many blocks. The caller frees its `tables`. */
struct stream_shape request_shape(uint64_t most_blocks);
/* The read() of each of these streams. */
void request_read(const struct stream *stream, struct stream_span span,
                  struct stream_lookups *lookups);

/* Of the step that can be read. They last until the stream moves on. */
static inline const uint64_t *request_ids(const struct stream *stream)
{
	return ((const struct request *)stream->state)->ids;
}
