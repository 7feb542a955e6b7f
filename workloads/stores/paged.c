/* The plain store: one range of memory, placed as the policy says and then left to the kernel. */
#include <sys/mman.h>

#include "workloads/stores/store.h"

#define BLOCK_BYTES (2 * MIB)

static int open_paged(struct store *store, UNUSED const json_t *options, struct error *err)
{
	const struct store_request *request = store->request;

	return region_open_placed(&store->memory,
	                          request->stream->shape->items * request->item_bytes,
	                          &request->worker->job, err);
}

/* The last visit frees the items behind it, so that reading the swapped ones evicts nothing. */
static uint64_t visit_all(const struct store *store, struct item_visitor visitor, bool is_last)
{
	const uint64_t items = store->request->stream->shape->items;
	const uint64_t item_bytes = store->request->item_bytes;
	const uint64_t block = MAX(BLOCK_BYTES / item_bytes, 1);
	uint64_t sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
	for (uint64_t first = 0; first < items; first += block) {
		uint64_t count = MIN(block, items - first);
		uint64_t offset = first * item_bytes, bytes = count * item_bytes;

		if (is_last)
			region_advise(&store->memory, offset, bytes, MADV_WILLNEED);
		sum += visitor.visit(visitor.context, first, count,
		                     (char *)store->memory.data + offset);
		if (is_last)
			region_advise(&store->memory, offset, bytes, MADV_DONTNEED);
		store->request->worker->progress->swept_bytes += bytes;
	}
	return sum;
}

/* A preference and not a bind, so that what the slow tier has no room for spills, and is not
 * swapped. */
static int prefer_slow_start(const struct store *store, struct error *err)
{
	const struct store_request *request = store->request;
	const struct stream_shape *shape = request->stream->shape;

	for_each(table, shape->tables, shape->table_count) {
		uint64_t start = table->first_item * request->item_bytes;
		uint64_t bytes = store_slow_start_rows(request, table) * request->item_bytes;

		TRY(pages_place((char *)store->memory.data + start - start % page_size(),
		                bytes + start % page_size(), PAGES_PREFERRED_MANY,
		                request->worker->job.slow_nodes, err));
	}
	return 0;
}

static int fill(struct store *store, struct error *err)
{
	const struct store_request *request = store->request;
	const bool starts_slow = request->slow_start_share > 0 &&
	                         request->worker->job.placement_mode == PAGES_DEFAULT;
	auto_bitmap hwloc_bitmap_t no_nodes = idset_new();

	if (starts_slow)
		TRY(prefer_slow_start(store, err));
	visit_all(store, request->fill, false);
	/* The pages stay where they are. A preference that was left would stop their promotion. */
	return starts_slow ? pages_place(store->memory.data, store->memory.bytes, PAGES_DEFAULT,
	                                 no_nodes, err)
	                   : 0;
}

static void lend(const struct store *store, UNUSED size_t thread, const uint64_t *items,
                 size_t count, void **places)
{
	const uint64_t item_bytes = store->request->item_bytes;
	char *data = store->memory.data;

	for (size_t i = 0; i < count; i++)
		places[i] = data + items[i] * item_bytes;
}

static int release(struct store *store, struct item_visitor checksum, uint64_t *sum,
                   UNUSED struct error *err)
{
	*sum += visit_all(store, checksum, true);
	return 0;
}

const struct store_type paged_store = {
	.level = STORE_LEVEL_BOTTOM,
	.open = open_paged,
	.fill = fill,
	.lend = lend,
	.release = release,
};
