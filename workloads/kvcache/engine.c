/* The KV cache workload's life in the worker. A step is one request. */
#include "workloads/kvcache/cache.h"
#include "workloads/kvcache/spec.h"
#include "workloads/placement/locator.h"

struct kvcache {
	struct kv_spec spec;
	struct stream stream; /* it stands at the next request, so that its time is known */
	struct kv_cache cache;
	struct locator locator;
	bool locates; /* its blocks are plain memory, so only the kernel knows their tiers */
	struct histogram load_ns;

	_Atomic uint64_t *hits, *hits_in[PLACE_COUNT], *tokens, *saved_tokens, *trace_ns,
		*loading_ns;
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct kvcache *self = state;
	struct workload_progress *progress = worker->progress;
	struct kv_layout layout;

	TRY(kv_spec_read(&self->spec, &worker->job.workload, err));
	self->stream = kv_stream(&self->spec);
	/* Cached, a trace would take the blocks' memory. */
	self->stream.is_uncached = true;
	TRY(stream_open(&self->stream, err));
	TRY(stream_seek(&self->stream, 0, err));

	layout = kv_layout_plain(self->spec.cache_blocks);
	if (worker->job.store)
		schema_read(&kv_layout_schema, worker->job.store, &layout);
	self->locator = (struct locator){ &worker->job, page_finder_of(getpid()) };
	self->locates = layout.rule == KV_PLAIN && worker->job.placement_hz;
	for (enum place place = 0; place < PLACE_COUNT; place++) {
		auto_free char *name = xasprintf("kv_hits_%s", place_names[place]);

		self->hits_in[place] = workload_tally(progress, name);
	}
	self->hits = workload_tally(progress, "kv_hits");
	self->tokens = workload_tally(progress, "kv_tokens");
	self->saved_tokens = workload_tally(progress, "kv_saved_tokens");
	self->trace_ns = workload_tally(progress, "kv_trace_ns");
	self->loading_ns = workload_tally(progress, "kv_loading_ns");
	*workload_tally(progress, "kv_blocks") = self->spec.cache_blocks;
	return kv_cache_open(&self->cache, &layout, self->spec.block_bytes, worker, err);
}

/* One page of each block stands for it. One that was read ahead from swap came from the drive. */
static void locate_hits(struct kvcache *self, const uint64_t *ids, size_t count, uint64_t step)
{
	void *addresses[LOCATOR_BATCH];
	enum place places[LOCATOR_BATCH];
	struct error refusal;

	for (size_t first = 0; self->locates && first < count; first += LOCATOR_BATCH) {
		size_t batch = MIN(count - first, LOCATOR_BATCH);

		for (size_t i = 0; i < batch; i++)
			addresses[i] =
				kv_cache_address(&self->cache,
			                         kv_cache_find(&self->cache, ids[first + i])) +
				random_below(random_at(step, first + i), self->spec.block_bytes);
		self->locates = locator_find_addresses(&self->locator, addresses, batch, places,
		                                       &refusal) == 0;
		for_each(place, places, self->locates ? batch : 0)
			++*self->hits_in[*place == PLACE_UNKNOWN ? PLACE_SSD : *place];
	}
}

/*
 * Gives how many blocks it loaded. That may be fewer than were cached, under a rule that drops a
 * block from memory: loading the first of a prefix can push out one of its last.
 */
static ssize_t load_prefix(struct kvcache *self, const uint64_t *ids, size_t cached,
                           struct error *err)
{
	static const enum place places[KV_TIERS] = { PLACE_FAST, PLACE_SLOW, PLACE_SSD };
	const uint64_t start_ns = clock_now_ns();
	const struct kv_entry *entry;
	uint64_t ns;
	size_t hits = 0;

	for (; hits < cached && (entry = kv_cache_find(&self->cache, ids[hits])); hits++) {
		*self->hits_in[places[entry->tier]] += self->cache.layout.rule != KV_PLAIN;
		TRY(kv_cache_load(&self->cache, ids[hits], err));
	}
	TRY(kv_cache_flush(&self->cache, err));
	ns = clock_now_ns() - start_ns;
	histogram_add(&self->load_ns, ns, hits > 0);
	*self->loading_ns += hits ? ns : 0;
	return (ssize_t)hits;
}

static int step(void *state, struct worker *worker, struct error *err)
{
	struct kvcache *self = state;
	struct workload_progress *progress = worker->progress;
	const uint64_t *ids = request_ids(&self->stream), count = self->stream.step_lookups;
	const uint64_t tokens = self->stream.step_tokens ?: count * self->spec.block_tokens,
		       time_ns = self->stream.step_time_ns;
	size_t cached = 0;
	ssize_t hits;

	while (cached < count && kv_cache_find(&self->cache, ids[cached]))
		cached++;
	locate_hits(self, ids, cached, progress->steps);
	hits = load_prefix(self, ids, cached, err);
	if (hits < 0)
		return (int)hits;
	for (size_t i = (size_t)hits; i < count; i++)
		TRY(kv_cache_store(&self->cache, ids[i], err));
	TRY(kv_cache_flush(&self->cache, err));

	progress->lookups += count;
	progress->ingest_bytes += self->stream.step_input_bytes;
	*self->hits += (uint64_t)hits;
	*self->tokens += tokens;
	*self->saved_tokens += MIN((uint64_t)hits * self->spec.block_tokens, tokens);
	TRY(stream_seek(&self->stream, progress->steps + 1, err));
	*self->trace_ns += self->stream.step_time_ns - time_ns;
	return 0;
}

static double due_ns(const void *state)
{
	const struct kvcache *self = state;

	return (double)self->stream.step_time_ns / self->spec.pace;
}

static void drain(void *state, UNUSED struct histogram *access_ns, struct window_reply *reply)
{
	struct kvcache *self = state;

	reply->load_histogram = histogram_to_json(&self->load_ns);
	memset(&self->load_ns, 0, sizeof(self->load_ns));
}

static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct kvcache *self = state;

	if (self->cache.layout.rule != KV_PLAIN)
		region_check_peak(worker);
	page_finder_close(&self->locator.pages);
	kv_cache_close(&self->cache);
	stream_close(&self->stream);
	kv_spec_free(&self->spec);
	return 0;
}

const struct workload_engine kvcache_engine = {
	"kvcache", sizeof(struct kvcache), prepare, step, drain, finish, .due_ns = due_ns
};
