/* Tier 0: a row cache in the memory that the supervisor has set aside as the accelerator's. */
#include <sys/mman.h>

#include "base/alloc.h"
#include "model/channel.h"
#include "workloads/stores/accelerator/row_cache.h"
#include "workloads/stores/store.h"
#include "workloads/threads/timer.h"

struct accelerator {
	struct row_cache cache;
	uint64_t *wanted; /* the items of a step; each thread has its own part */
	_Atomic uint64_t *lookups, *hits, *fill_bytes, *writeback_bytes;
};

static void *locate_below(void *below, uint64_t item, bool to_write)
{
	void *place;

	store_locate(below, 0, &item, 1, &place);
	if (to_write)
		store_claim(below, &place, 1);
	return place;
}

static int open_cache(struct store *store, UNUSED const json_t *options, struct error *err)
{
	const struct store_request *request = store->request;
	const uint64_t bytes = request->worker->job.accelerator_bytes;
	struct workload_progress *progress = request->worker->progress;
	struct accelerator *self = store->state;
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
	                    CHANNEL_ACCELERATOR_FD, 0);

	if (memory == MAP_FAILED)
		return fail_errno(err, "cannot map the accelerator's memory");
	row_cache_init(&self->cache, memory, bytes, request->item_bytes,
	               (struct row_backing){ locate_below, store->below });
	self->lookups = workload_tally(progress, "cache_lookups");
	self->hits = workload_tally(progress, "cache_hits");
	self->fill_bytes = workload_tally(progress, "cache_fill_bytes");
	self->writeback_bytes = workload_tally(progress, "cache_writeback_bytes");
	return alloc_array(&self->wanted, stream_step_lookups_max(request->stream->shape),
	                   "a step's lookups (workload.batch)", err);
}

static void lend(const struct store *store, UNUSED size_t thread, const uint64_t *items,
                 size_t count, void **places)
{
	const struct accelerator *self = store->state;

	for (size_t i = 0; i < count; i++)
		places[i] = row_cache_find(&self->cache, items[i])
		                    ?: locate_below(store->below, items[i], false);
}

static bool gather(struct store *store, uint64_t step, struct loan *loan)
{
	const struct store_request *request = store->request;
	const struct stream_shape *shape = request->stream->shape;
	const uint64_t every = request->worker->job.workload.access_sample;
	const struct accelerator *self = store->state;
	uint64_t *items = self->wanted + loan->samples.first * shape->sample_lookups;
	size_t count = stream_all_items(request->stream, step * shape->batch + loan->samples.first,
	                                loan->samples.count, items);
	struct cache_traffic traffic;
	size_t missing;

	/* From a new place each step, so that every table has its turn. */
	for (uint64_t i = random_below(random_at(loan->samples.first, step), every);
	     every && i < count; i += every) {
		void *place;

		lend(store, loan->thread, &items[i], 1, &place);
		histogram_add(&loan->access_ns, timer_read_ns(place, request->read_bytes), 1);
	}
	missing = row_cache_keep(&self->cache, step, items, count);
#pragma omp barrier
	traffic = row_cache_admit(&self->cache, step, items, missing);
	*self->lookups += count;
	*self->hits += count - traffic.fills - traffic.bypasses;
	*self->fill_bytes += (traffic.fills + traffic.bypasses) * request->item_bytes;
	*self->writeback_bytes += traffic.writebacks * request->item_bytes;
#pragma omp barrier
	return true;
}

/* An item that found no room in the cache is written through. */
static void claim(const struct store *store, void **places, size_t count)
{
	const struct accelerator *self = store->state;

	for (size_t i = 0; i < count; i++) {
		if (row_cache_mark_dirty(&self->cache, places[i]))
			continue;
		*self->writeback_bytes += store->request->item_bytes;
		store_claim(store->below, &places[i], 1);
	}
}

static bool shields(const struct store *store, uint64_t item)
{
	const struct accelerator *self = store->state;

	return row_cache_find(&self->cache, item);
}

static int release(struct store *store, UNUSED struct item_visitor checksum, UNUSED uint64_t *sum,
                   UNUSED struct error *err)
{
	const struct worker *worker = store->request->worker;
	struct accelerator *self = store->state;

#pragma omp parallel for schedule(dynamic, 256)
	for (uint64_t set = 0; set < self->cache.set_count; set++) {
		row_cache_flush(&self->cache, set);
		worker->progress->pulses += set % 256 == 0;
	}
	munmap(self->cache.rows, worker->job.accelerator_bytes);
	free(self->wanted);
	return 0;
}

const struct store_type accelerator_store = {
	.level = STORE_LEVEL_DEVICE,
	.state_size = sizeof(struct accelerator),
	.open = open_cache,
	.gather = gather,
	.lend = lend,
	.claim = claim,
	.shields = shields,
	.release = release,
};
