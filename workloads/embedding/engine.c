/* The embedding workload's life in the worker. */
#include <inttypes.h>

#include "workloads/embedding/train.h"
#include "workloads/engines.h"
#include "workloads/floor/window.h"
#include "workloads/input/loader.h"
#include "workloads/streams/locality.h"

#define NAP_MAX_NS (100 * NS_PER_MS)

struct embedding {
	struct embedding_spec spec;
	struct stream stream;
	struct replay replay;
	uint64_t replayed_bytes;
	json_t *workload;
	struct store store;
	struct loader *loader; /* or NULL */
	struct trainer trainer;
	struct workload_progress *progress;
	uint64_t compute_ns;
	bool describe;
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct embedding *self = *state = xcalloc(1, sizeof(*self));
	const json_t *workload = doc_get(job, "workload");

	self->progress = progress;
	self->describe = doc_flag(job, "describe");
	self->compute_ns = doc_count(workload, "compute_ns");
	embedding_spec_from_json(&self->spec, doc_get(workload, "data"));
	TRY(stream_init(&self->stream, &self->spec, err));
	if (self->spec.distribution == DISTRIBUTION_TRACE) {
		self->workload = json_deep_copy(workload);
		self->trainer.batch.replay = &self->replay;
		TRY(replay_open(&self->replay, &self->spec, workload, err));
		/* Cached, the log would take the tables' memory, and be demoted in their name. */
		self->replay.log.file.uncached = true;
	}
	TRY(kernels_choose(doc_text(workload, "isa"), &self->trainer.kernels, err));
	if (doc_get(workload, "input"))
		TRY(loader_open(&self->loader, job, progress, facts, err));
	TRY(store_open(&self->store, &self->spec, job, progress, err));

	self->trainer.batch.stream = &self->stream;
	self->trainer.store = &self->store;
	self->trainer.threads = doc_count(workload, "threads");
	self->trainer.prefetch = doc_count(workload, "prefetch");
	self->trainer.access_sample = doc_count(workload, "access_sample");
	trainer_init(&self->trainer);

	paged_store_describe(&self->store.tables,
	                     !text_equal(doc_text(workload, "huge_pages"), "no"), facts);
	doc_set_text(facts, "isa", "%s", self->trainer.kernels->name);
	TRY(store_start(&self->store, &self->stream, job, err));
	return self->loader ? loader_start(self->loader, job, err) : 0;
}

/* The dense layers run on the accelerator, and the host only waits for them. */
static void await_compute(struct embedding *self)
{
	for (uint64_t now_ns = clock_now_ns(), end_ns = now_ns + self->compute_ns; now_ns < end_ns;
	     now_ns = clock_now_ns()) {
		clock_sleep_ns(MIN(end_ns - now_ns, NAP_MAX_NS));
		self->progress->pulses++;
	}
}

static int step(void *state, uint64_t number, struct error *err)
{
	struct embedding *self = state;
	uint64_t lookups = self->spec.batch * self->spec.sample_lookups, updates;

	TRY(store_begin_step(&self->store, number, err));
	if (self->loader)
		TRY(loader_use_next(self->loader, err));
	if (self->trainer.batch.replay) {
		TRY(replay_next_batch(&self->replay, err));
		lookups = self->replay.lookups;
		self->progress->ingest_bytes +=
			self->replay.log.file.read_bytes - self->replayed_bytes;
		self->replayed_bytes = self->replay.log.file.read_bytes;
	}
	updates = trainer_step(&self->trainer, number);
	self->progress->lookups += lookups;
	self->progress->app_write_bytes += updates * self->trainer.args.row_floats * sizeof(float);
	if (self->compute_ns)
		await_compute(self);
	if (self->loader)
		loader_release(self->loader);
	return store_end_step(&self->store, err);
}

static void drain(void *state, struct histogram *access_ns, UNUSED json_t *reply)
{
	struct embedding *self = state;

	if (self->loader)
		loader_hold(self->loader);
	store_hold(&self->store);
	trainer_drain(&self->trainer, access_ns);
}

static json_t *count_reuse(const struct embedding *self, uint64_t first, uint64_t count)
{
	CLEANUP(locality_free)
	struct locality locality = { self->spec.reuse_window, &self->progress->pulses };

	locality_add_stream(&locality, &self->stream, first, count);
	return locality_finish(&locality);
}

/* The last whole window that the trial ran or, if it ran less, that part and its window. */
static json_t *reuse_seen(const struct embedding *self, uint64_t steps)
{
	uint64_t lookups = steps * self->spec.batch * self->spec.sample_lookups,
		 window = self->spec.reuse_window;
	json_t *seen;

	if (lookups >= window)
		return count_reuse(self, (lookups / window - 1) * window, window);
	seen = count_reuse(self, 0, lookups);
	if (self->spec.distribution == DISTRIBUTION_REUSE)
		json_object_set_new(seen, "whole_window", count_reuse(self, 0, window));
	return seen;
}

/* A log can only be read from its start, so this is the first window that the trial ran. */
static int add_reuse_replayed(const struct embedding *self, json_t *facts, struct error *err)
{
	CLEANUP(locality_free)
	struct locality locality = { self->spec.reuse_window, &self->progress->pulses };
	CLEANUP(replay_close) struct replay again = { 0 };

	TRY(replay_open(&again, &self->spec, self->workload, err));
	TRY(replay_count(&again, MIN(self->progress->lookups, locality.window), &locality, err));
	json_object_set_new(facts, "locality", locality_finish(&locality));
	return 0;
}

static int add_floor(const struct embedding *self, const json_t *asked, json_t *facts,
                     struct error *err)
{
	CLEANUP(replay_close) struct replay again = { 0 };
	uint64_t first_step = doc_count(asked, "first_step");

	if (self->workload)
		TRY(replay_open(&again, &self->spec, self->workload, err));
	return floor_of_window(
		&(struct floor_window){ &self->stream, self->workload ? &again : NULL, first_step,
	                                self->progress->steps - first_step,
	                                doc_count(asked, "memory_bytes"), page_size(),
	                                doc_count(asked, "exact_lookups"), self->progress },
		doc_object(facts, "floor"), err);
}

static int finish(void *state, const json_t *order, json_t *facts, struct error *err)
{
	struct embedding *self = state;
	struct trainer *trainer = &self->trainer;
	uint64_t checksum = trainer_output_checksum(trainer);
	int result = 0;

	loader_close(self->loader, facts);
	/* The tables go first, so that the counting takes their memory and no more. */
	TRY(store_finish(&self->store, trainer->kernels, &trainer->args, &checksum, facts, err));
	doc_set_text(facts, "checksum", "%016" PRIx64, checksum);
	trainer_free(trainer);
	if (self->describe && trainer->batch.replay)
		result = add_reuse_replayed(self, facts, err);
	else if (self->describe)
		json_object_set_new(facts, "locality", reuse_seen(self, self->progress->steps));
	if (result == 0 && doc_get(order, "floor"))
		result = add_floor(self, doc_get(order, "floor"), facts, err);
	replay_close(&self->replay);
	json_decref(self->workload);
	stream_free(&self->stream);
	embedding_spec_free(&self->spec);
	free(self);
	return result;
}

const struct workload_engine embedding_engine = { &embedding_type, prepare, step, drain, finish };
