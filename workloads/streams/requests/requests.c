#include "workloads/streams/requests/requests.h"

struct stream_shape request_shape(uint64_t most_blocks)
{
	struct stream_shape shape = { .batch = 1 };

	stream_shape_add_table(&shape, UINT64_MAX, most_blocks);
	return shape;
}

/* A block is written once and never changed. */
void request_read(const struct stream *stream, UNUSED struct stream_span span,
                  struct stream_lookups *lookups)
{
	const struct request *request = stream->state;

	lookups->count = request->count;
	for (size_t i = 0; lookups->items && i < request->count; i++)
		lookups->items[i] = request->ids[i];
	for (size_t i = 0; lookups->changes && i < request->count; i++)
		lookups->changes[i] = false;
	if (lookups->bags)
		lookups->bags[0] = (uint32_t)request->count;
}
