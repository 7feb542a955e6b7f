/* The embedding workload's life in the worker. */
#include <inttypes.h>

#include "workloads/embedding/contents.h"
#include "workloads/embedding/train.h"
#include "workloads/floor/window.h"
#include "workloads/input/loader.h"
#include "workloads/placement/watch.h"
#include "workloads/streams/locality.h"

#define NAP_MAX_NS (100 * NS_PER_MS)
#define RESTARTS_MAX 2

struct embedding {
	struct embedding_spec spec;
	struct stream stream;
	struct store_request request;
	struct store *store;
	struct loader *loader; /* or NULL */
	struct placement_watch *placement;
	struct trainer trainer;
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct embedding *self = state;

	embedding_spec_read(&self->spec, &worker->job.workload);
	self->stream = embedding_stream(&self->spec);
	/* Cached, a log would take the tables' memory, and be demoted in their name. */
	self->stream.is_uncached = true;
	TRY(stream_open(&self->stream, err));
	TRY(isa_choose(&self->spec.isa, err));
	worker->facts.isa = xstrdup(isa_name(self->spec.isa));
	if (worker->job.workload.input_depth)
		TRY(loader_open(&self->loader, worker, err));

	self->request = (struct store_request){
		.worker = worker,
		.stream = &self->stream,
		.item_bytes = embedding_row_bytes(&self->spec),
		.read_bytes = self->spec.dim * sizeof(float),
		.fill = { contents_fill, &self->spec },
		.slow_start_share = fmax(worker->job.workload.slow_start_share, 0),
	};
	TRY(store_open(&self->store, &self->request, err));
	self->placement = placement_watch_open(self->store, self->spec.generator.phase_steps);
	TRY(trainer_init(&self->trainer, &self->spec, self->store, worker->job.workload.threads,
	                 err));
	return self->loader ? loader_start(self->loader, err) : 0;
}

/* The dense layers run on the accelerator, and the host only waits for them. */
static void await_compute(const struct worker *worker)
{
	uint64_t now_ns = clock_now_ns(), end_ns = now_ns + worker->job.workload.compute_ns;

	for (; now_ns < end_ns; now_ns = clock_now_ns()) {
		clock_sleep_ns(MIN(end_ns - now_ns, NAP_MAX_NS));
		worker->progress->pulses++;
	}
}

static int step(void *state, struct worker *worker, struct error *err)
{
	struct embedding *self = state;
	struct workload_progress *progress = worker->progress;
	uint64_t number = progress->steps, updates;

	TRY(store_announce(self->store, number, err));
	if (self->loader)
		TRY(loader_use_next(self->loader, err));
	TRY(stream_seek(&self->stream, number, err));
	progress->ingest_bytes += self->stream.step_input_bytes;
	placement_watch_before_step(self->placement, number);
	updates = trainer_step(&self->trainer, number);
	placement_watch_after_step(self->placement);
	progress->lookups += self->stream.step_lookups;
	progress->app_write_bytes += updates * self->request.item_bytes;
	if (worker->job.workload.compute_ns)
		await_compute(worker);
	if (self->loader)
		loader_release(self->loader);
	return store_end_step(self->store, err);
}

static void drain(void *state, struct histogram *access_ns, UNUSED struct window_reply *reply)
{
	struct embedding *self = state;

	if (self->loader)
		loader_hold(self->loader);
	store_count(self->store);
	placement_watch_end_window(self->placement);
	trainer_drain(&self->trainer, access_ns);
}

static int count_reuse(const struct embedding *self, uint64_t first, uint64_t count,
                       struct locality_facts **facts, struct error *err)
{
	CLEANUP(locality_free)
	struct locality locality = { self->spec.generator.reuse_window,
		                     &self->request.worker->progress->pulses };

	TRY(locality_add_stream(&locality, &self->stream, first, count, err));
	*facts = xcalloc(1, sizeof(**facts));
	**facts = locality_finish(&locality);
	return 0;
}

/*
 * Of the last whole window that the trial ran or, of a log, the first. If it ran less, it is of
 * that part, and of the window too where the stream is made to fit one.
 */
static int describe_reuse(const struct embedding *self, struct worker *worker, struct error *err)
{
	uint64_t lookups = worker->progress->lookups, window = self->spec.generator.reuse_window;
	uint64_t windows = stream_is_sequential(&self->stream) ? 1 : lookups / window;
	struct locality_facts **facts = &worker->facts.locality;

	if (lookups >= window)
		return count_reuse(self, (windows - 1) * window, window, facts, err);
	TRY(count_reuse(self, 0, lookups, facts, err));
	if (self->spec.generator.distribution != DISTRIBUTION_REUSE)
		return 0;
	return count_reuse(self, 0, window, &(*facts)->whole_window, err);
}

static int finish(void *state, struct worker *worker, const struct order *order, struct error *err)
{
	struct embedding *self = state;
	struct item_visitor rows = { trainer_rows_checksum, &self->trainer };
	uint64_t checksum = trainer_output_checksum(&self->trainer);

	if (self->loader)
		loader_close(self->loader);
	placement_watch_stop(self->placement);
	/* The tables go first, so that the counting takes their memory and no more. */
	TRY(store_release(self->store, rows, &checksum, err));
	worker->facts.checksum = xasprintf("%016" PRIx64, checksum);
	if (self->stream.restarts > RESTARTS_MAX)
		worker_facts_flag(
			&worker->facts, "looped",
			"the log was replayed %" PRIu64
			" times, so rows were reused more often than in the real job; use a longer "
			"log, or the profile that 'tierbench trace stats' prints",
			self->stream.restarts);
	trainer_free(&self->trainer);
	TRY(placement_watch_finish(self->placement, err));
	if (worker->job.describe)
		TRY(describe_reuse(self, worker, err));
	if (order->floor) {
		worker->facts.floor = xcalloc(1, sizeof(*worker->facts.floor));
		TRY(floor_of_window(&self->request, order->floor, worker->facts.floor, err));
	}
	stream_close(&self->stream);
	embedding_spec_free(&self->spec);
	return 0;
}

const struct workload_engine embedding_engine = {
	"embedding", sizeof(struct embedding), prepare, step, drain, finish,
};
