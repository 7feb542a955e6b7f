#include "workloads/input/loader.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/pattern.h"
#include "base/units.h"
#include "sys/memory/pages.h"
#include "workloads/helper.h"
#include "workloads/input/source.h"
#include "workloads/stores/paged.h"

/* Other pages of each batch, so that the shares are good after a few hundred of them. */
#define SAMPLED_PAGES 32

struct whereabouts {
	size_t count; /* 0 if the kernel would not say */
	int places[SAMPLED_PAGES];
};

struct loader {
	const struct input_source *source;
	void *source_state;
	struct workload_progress *progress;
	struct paged_store buffers;
	uint64_t payload_bytes, depth;
	uint64_t pattern_batches; /* after which the input repeats; 0 if it is the user's */
	hwloc_bitmap_t fast_nodes, slow_nodes;
	bool to_slow;
	struct whereabouts *landings; /* for each buffer */
	uint64_t landed_pages, landed_as_asked;
	pthread_t thread;

	pthread_mutex_t lock; /* over the rest */
	pthread_cond_t changed;
	uint64_t published, released;
	bool is_held, stops, has_failed;
	struct error failure;
};

static char *buffer_of(const struct loader *loader, uint64_t batch)
{
	return (char *)loader->buffers.data + batch % loader->depth * loader->payload_bytes;
}

static void locate(const struct loader *loader, uint64_t batch, struct whereabouts *found)
{
	uint64_t pages = loader->payload_bytes / page_size();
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

char *loader_buffer(struct loader *loader, uint64_t number, bool waits)
{
	bool is_free;

	pthread_mutex_lock(&loader->lock);
	while (!(is_free = !loader->is_held && number < loader->released + loader->depth) &&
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

void loader_publish(struct loader *loader)
{
	locate(loader, loader->published, &loader->landings[loader->published % loader->depth]);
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
	bool has_failed = loader->source->run(loader->source_state, loader, &loader->failure) < 0;

	pthread_mutex_lock(&loader->lock);
	loader->has_failed = has_failed;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_broadcast(&loader->changed);
	return NULL;
}

static int take_buffers(struct loader *loader, const json_t *job, struct error *err)
{
	uint64_t bytes = loader->payload_bytes * loader->depth;

	TRY(paged_store_open(&loader->buffers, bytes, HUGE_PAGES_NO, NULL, err));
	if (loader->to_slow)
		TRY(pages_place(loader->buffers.data, bytes, PAGES_BIND, loader->slow_nodes, err));
	if (doc_flag(job, "workload.input.pinned") &&
	    mlock2(loader->buffers.data, bytes, MLOCK_ONFAULT) < 0) {
		(void)fail_errno(err, "cannot pin %s of buffers", units_bytes((double)bytes).text);
		return with_remedy(err, "run as root, raise ulimit -l, or set pinned = no");
	}
	for (uint64_t at = 0; at < bytes; at += page_size()) {
		((volatile char *)loader->buffers.data)[at] = 1;
		loader->progress->pulses += at % MIB == 0;
	}
	return 0;
}

int loader_open(struct loader **result, const json_t *job, struct workload_progress *progress,
                json_t *facts, struct error *err)
{
	const json_t *input = doc_get(job, "workload.input"),
		     *paths = doc_get(job, "workload.paths");
	struct loader *loader = *result = xcalloc(1, sizeof(*loader));
	bool is_users = doc_get(paths, "input") || doc_get(paths, "input_host");

	*loader = (struct loader){
		.source = text_equal(doc_text(input, "from"), tcp_source.name) ? &tcp_source : &file_source,
		.progress = progress,
		.payload_bytes = doc_count(input, "payload_bytes"),
		.depth = doc_count(input, "depth"),
		.pattern_batches = is_users ? 0 : doc_count(input, "file_batches") ?: UINT64_MAX,
		.fast_nodes = idset_from_json(doc_get(job, "fast_nodes")),
		.slow_nodes = idset_from_json(doc_get(job, "slow_nodes")),
		.to_slow = text_equal(doc_text(input, "to"), "slow"),
		.landings = xcalloc(doc_count(input, "depth"), sizeof(*loader->landings)),
		.is_held = true,
.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	TRY(loader->source->open(&loader->source_state, job, progress, facts, err));
	return take_buffers(loader, job, err);
}

int loader_start(struct loader *loader, const json_t *job, struct error *err)
{
	return helper_start(&loader->thread, job, load, loader, err);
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
		loader->progress->tallies[TALLY_INPUT_WAIT_NS] += clock_now_ns() - start_ns;
	if (is_there)
		return 0;
	*err = loader->failure;
	return error_code(err);
}

static void count_fates(struct loader *loader, uint64_t batch)
{
	const struct whereabouts *landing = &loader->landings[batch % loader->depth];
	uint64_t landed_slow = 0, demoted = 0, swapped = 0;
	_Atomic uint64_t *tallies = loader->progress->tallies;
	struct whereabouts now;

	locate(loader, batch, &now);
	now.count = MIN(now.count, landing->count);
	for (size_t i = 0; i < now.count; i++) {
		bool landed_fast = idset_has(loader->fast_nodes, landing->places[i]);

		loader->landed_pages += landing->places[i] >= 0;
		loader->landed_as_asked += idset_has(loader->slow_nodes, landing->places[i]);
		landed_slow += landing->places[i] >= 0 && !landed_fast;
		demoted += landed_fast && now.places[i] >= 0 &&
		           !idset_has(loader->fast_nodes, now.places[i]);
		swapped += now.places[i] == PAGE_SWAPPED;
	}
	tallies[TALLY_BATCH_PAGES] += now.count;
	tallies[TALLY_BATCH_LANDED_SLOW] += landed_slow;
	tallies[TALLY_BATCH_DEMOTED] += demoted;
	tallies[TALLY_BATCH_SWAPPED] += swapped;
}

static int read_batch(const struct loader *loader, uint64_t batch, struct error *err)
{
	const uint64_t *words = (const uint64_t *)buffer_of(loader, batch),
		       blocks = loader->payload_bytes / PATTERN_BLOCK_BYTES;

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
	count_fates(loader, batch);
	start_ns = clock_now_ns();
	for (uint64_t at = 0; at < loader->payload_bytes; at += page)
		(void)buffer[at];
	loader->progress->tallies[TALLY_BATCH_STALL_NS] += clock_now_ns() - start_ns;
	loader->progress->tallies[TALLY_BATCHES]++;
	loader->progress->ingest_bytes += loader->payload_bytes;
	return read_batch(loader, batch, err);
}

void loader_close(struct loader *loader, json_t *facts)
{
	double share;

	if (!loader)
		return;
	pthread_mutex_lock(&loader->lock);
	loader->stops = true;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_broadcast(&loader->changed);
	if (loader->source->interrupt)
		loader->source->interrupt(loader->source_state);
	pthread_join(loader->thread, NULL);
	loader->source->close(loader->source_state);

	share = (double)loader->landed_as_asked / (double)loader->landed_pages;
	if (loader->to_slow && !(share >= 1 - PAGES_STRAY_SHARE_MAX))
		doc_set_text(
			facts, "invalid",
			"the input was to land in the slow tier, and %s of its pages were seen to",
			units_percent(fmax(share, 0)).text);
	paged_store_close(&loader->buffers);
	hwloc_bitmap_free(loader->fast_nodes);
	hwloc_bitmap_free(loader->slow_nodes);
	free(loader->landings);
	free(loader);
}
