#include "workloads/input/loader.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/pattern.h"
#include "base/units.h"
#include "workloads/input/source.h"
#include "workloads/stores/region.h"
#include "workloads/threads/helper.h"

/* Other pages of each batch, so that the shares are good after a few hundred of them. */
#define SAMPLED_PAGES 32

struct page_places {
	size_t count; /* 0 if the kernel would not say */
	int places[SAMPLED_PAGES];
};

struct loader {
	struct input_ring ring; /* first, so that it leads to the loader */
	struct worker *worker;
	struct input_spec input;
	const struct input_source *source;
	void *source_state;
	struct region buffers;
	uint64_t pattern_batches;     /* after which the input repeats; 0 if it is the user's */
	struct page_places *landings; /* for each buffer */
	uint64_t landed_pages, landed_as_asked;
	pthread_t thread;
	struct {
		_Atomic uint64_t *batches, *wait_ns, *stall_ns;
		_Atomic uint64_t *pages, *landed_slow, *demoted,
			*swapped; /* of those that were sampled */
	} tallies;

	pthread_mutex_t lock; /* over the rest */
	pthread_cond_t changed;
	uint64_t published, released;
	bool is_held, stops, has_failed;
	struct error failure;
};

static char *buffer_of(const struct loader *loader, uint64_t batch)
{
	return (char *)loader->buffers.data +
	       batch % loader->input.depth * loader->input.payload_bytes;
}

static void locate(const struct loader *loader, uint64_t batch, struct page_places *found)
{
	uint64_t pages = loader->input.payload_bytes / page_size();
	void *addresses[SAMPLED_PAGES];
	struct error ignored;

	found->count = MIN(pages, SAMPLED_PAGES);
	for (size_t i = 0; i < found->count; i++)
		addresses[i] =
			buffer_of(loader, batch) +
			pages_sample(pages, found->count, i, random_mix(batch)) * page_size();
	if (pages_locate(getpid(), addresses, found->count, found->places, &ignored) < 0)
		found->count = 0;
}

static char *free_buffer(struct input_ring *ring, uint64_t number, bool waits)
{
	struct loader *loader = (struct loader *)ring;
	bool is_free;

	pthread_mutex_lock(&loader->lock);
	while (!(is_free = !loader->is_held && number < loader->released + loader->input.depth) &&
	       waits && !loader->stops)
		pthread_cond_wait(&loader->changed, &loader->lock);
	is_free &= !loader->stops;
	pthread_mutex_unlock(&loader->lock);
	return is_free ? buffer_of(loader, number) : NULL;
}

static void advance(struct loader *loader, uint64_t *count)
{
	pthread_mutex_lock(&loader->lock);
	++*count;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_broadcast(&loader->changed);
}

static void publish(struct input_ring *ring)
{
	struct loader *loader = (struct loader *)ring;

	locate(loader, loader->published,
	       &loader->landings[loader->published % loader->input.depth]);
	advance(loader, &loader->published);
}

void loader_release(struct loader *loader)
{
	advance(loader, &loader->released);
}

void loader_hold(struct loader *loader)
{
	pthread_mutex_lock(&loader->lock);
	loader->is_held = true;
	pthread_mutex_unlock(&loader->lock);
}

static void *load(void *argument)
{
	struct loader *loader = argument;
	bool has_failed =
		loader->source->run(loader->source_state, &loader->ring, &loader->failure) < 0;

	pthread_mutex_lock(&loader->lock);
	loader->has_failed = has_failed;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_broadcast(&loader->changed);
	return NULL;
}

static int take_buffers(struct loader *loader, struct error *err)
{
	uint64_t bytes = loader->input.payload_bytes * loader->input.depth;

	TRY(region_open(&loader->buffers, bytes, HUGE_PAGES_NO, err));
	if (loader->input.to == INPUT_TO_SLOW)
		TRY(pages_place(loader->buffers.data, bytes, PAGES_BIND,
		                loader->worker->job.slow_nodes, err));
	if (loader->input.pinned && mlock2(loader->buffers.data, bytes, MLOCK_ONFAULT) < 0) {
		(void)fail_errno(err, "cannot pin %s of buffers", units_bytes((double)bytes).text);
		return with_remedy(err, "run as root, raise ulimit -l, or set pinned = no");
	}
	for (uint64_t at = 0; at < bytes; at += page_size()) {
		((volatile char *)loader->buffers.data)[at] = 1;
		loader->worker->progress->pulses += at % MIB == 0;
	}
	return 0;
}

int loader_open(struct loader **result, struct worker *worker, struct error *err)
{
	struct workload_progress *progress = worker->progress;
	struct loader *loader = *result = xcalloc(1, sizeof(*loader));
	const struct input_spec *input = &loader->input;

	*loader = (struct loader){
		.ring = { free_buffer, publish },
		.worker = worker,
		.tallies.batches = workload_tally(progress, "batches"),
		.tallies.wait_ns = workload_tally(progress, "input_wait_ns"),
		.tallies.stall_ns = workload_tally(progress, "batch_stall_ns"),
		.tallies.pages = workload_tally(progress, "batch_pages"),
		.tallies.landed_slow = workload_tally(progress, "batch_pages_landed_slow"),
		.tallies.demoted = workload_tally(progress, "batch_pages_demoted"),
		.tallies.swapped = workload_tally(progress, "batch_pages_swapped"),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.is_held = true,
	};
	schema_read(&input_spec_schema, worker->job.workload.whole, &loader->input);
	if (!input->path && !input->host)
		loader->pattern_batches = input->file_batches ?: UINT64_MAX;
	loader->landings = xcalloc(input->depth, sizeof(*loader->landings));
	loader->source = input->from == INPUT_FROM_TCP ? &tcp_source : &file_source;
	loader->source_state = xcalloc(1, loader->source->state_size);
	TRY(loader->source->open(loader->source_state, input, worker, err));
	return take_buffers(loader, err);
}

int loader_start(struct loader *loader, struct error *err)
{
	return helper_start(&loader->thread, &loader->worker->job, load, loader, err);
}

static int await_batch(struct loader *loader, struct error *err)
{
	uint64_t start_ns = clock_now_ns();
	bool has_waited = false, is_there;

	pthread_mutex_lock(&loader->lock);
	if (loader->is_held)
		pthread_cond_broadcast(&loader->changed);
	loader->is_held = false;
	for (; !(is_there = loader->published > loader->released) && !loader->has_failed;
	     has_waited = true)
		pthread_cond_wait(&loader->changed, &loader->lock);
	pthread_mutex_unlock(&loader->lock);
	if (has_waited)
		*loader->tallies.wait_ns += clock_now_ns() - start_ns;
	if (is_there)
		return 0;
	*err = loader->failure;
	return error_code(err);
}

static void count_page_moves(struct loader *loader, uint64_t batch)
{
	const struct page_places *landing = &loader->landings[batch % loader->input.depth];
	uint64_t landed_slow = 0, demoted = 0, swapped = 0;
	const struct job *job = &loader->worker->job;
	struct page_places now;

	locate(loader, batch, &now);
	now.count = MIN(now.count, landing->count);
	for (size_t i = 0; i < now.count; i++) {
		bool landed_fast = idset_has(job->fast_nodes, landing->places[i]);

		loader->landed_pages += landing->places[i] >= 0;
		loader->landed_as_asked += idset_has(job->slow_nodes, landing->places[i]);
		landed_slow += landing->places[i] >= 0 && !landed_fast;
		demoted += landed_fast && now.places[i] >= 0 &&
		           !idset_has(job->fast_nodes, now.places[i]);
		swapped += now.places[i] == PAGE_SWAPPED;
	}
	*loader->tallies.pages += now.count;
	*loader->tallies.landed_slow += landed_slow;
	*loader->tallies.demoted += demoted;
	*loader->tallies.swapped += swapped;
}

static int read_batch(const struct loader *loader, uint64_t batch, struct error *err)
{
	const uint64_t *words = (const uint64_t *)buffer_of(loader, batch),
		       blocks = loader->input.payload_bytes / PATTERN_BLOCK_BYTES;

	for (uint64_t block = 0; block < blocks; block++) {
		volatile uint64_t sum = pattern_sum(words + block * PATTERN_WORDS);

		if (loader->pattern_batches &&
		    sum != pattern_expected_sum(batch % loader->pattern_batches * blocks + block)) {
			error_set(err, -EIO, STATUS_CORRUPTION,
			          "data corruption: batch %" PRIu64
			          " differs from the input, in the block at byte %" PRIu64,
			          batch, block * PATTERN_BLOCK_BYTES);
			return -EIO;
		}
	}
	return 0;
}

int loader_use_next(struct loader *loader, struct error *err)
{
	uint64_t batch = loader->released, page = page_size(), start_ns;
	const volatile char *buffer = buffer_of(loader, batch);

	TRY(await_batch(loader, err));
	count_page_moves(loader, batch);
	start_ns = clock_now_ns();
	for (uint64_t at = 0; at < loader->input.payload_bytes; at += page)
		(void)buffer[at];
	*loader->tallies.stall_ns += clock_now_ns() - start_ns;
	++*loader->tallies.batches;
	loader->worker->progress->ingest_bytes += loader->input.payload_bytes;
	return read_batch(loader, batch, err);
}

void loader_close(struct loader *loader)
{
	double share;

	pthread_mutex_lock(&loader->lock);
	loader->stops = true;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_broadcast(&loader->changed);
	if (loader->source->interrupt)
		loader->source->interrupt(loader->source_state);
	pthread_join(loader->thread, NULL);
	loader->source->close(loader->source_state);

	share = (double)loader->landed_as_asked / (double)loader->landed_pages;
	if (loader->input.to == INPUT_TO_SLOW && !(share >= 1 - PAGES_STRAY_SHARE_MAX))
		worker_facts_invalidate(&loader->worker->facts,
		                        "the input should have been read into the slow tier, but "
		                        "only %s of its pages were found there",
		                        units_percent(fmax(share, 0)).text);
	region_close(&loader->buffers);
	input_spec_free(&loader->input);
	free(loader->source_state);
	free(loader->landings);
	free(loader);
}
