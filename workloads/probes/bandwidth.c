/* Bandwidth. Each step gives every number of threads one slice, so a drift touches all alike. */
#include <omp.h>

#include "workloads/engines.h"
#include "workloads/probes/buffer.h"
#include "workloads/probes/streamer.h"

#define SATURATED_SHARE 0.95
#define STILL_RISING 1.1

struct point {
	uint64_t threads, bytes, ns;
};

struct bandwidth {
	struct paged_store buffer;
	struct streamer streamer;
	struct workload_progress *progress;
	uint64_t slice_ns;
	struct point *points;
	size_t count;
	bool was_rising;
};

/* 1, 2, 3, 4, 6, 8, 12, 16, ... */
static uint64_t next_threads(uint64_t threads)
{
	return threads & (threads - 1) ? threads / 3 * 4 : threads + divide_up(threads, 2);
}

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct bandwidth *self = *state = xcalloc(1, sizeof(*self));
	const json_t *spec = doc_get(job, "workload");
	uint64_t most = doc_count(spec, "threads");

	self->progress = progress;
	self->slice_ns = doc_count(spec, "slice_ns");
	for (uint64_t threads = 1; doc_flag(spec, "sweeps_threads") && threads < most;
	     threads = next_threads(threads))
		APPEND(self->points, self->count)->threads = threads;
	APPEND(self->points, self->count)->threads = most;
	TRY(probe_buffer_open(&self->buffer, job, progress, facts, err));
	return streamer_init(&self->streamer, self->buffer.data, self->buffer.bytes, spec, facts,
	                     err);
}

static int step(void *state, UNUSED uint64_t number, UNUSED struct error *err)
{
	struct bandwidth *self = state;

	for (struct point *point = self->points; point < self->points + self->count; point++) {
		uint64_t start_ns = clock_now_ns(), end_ns = 0, bytes = 0;

#pragma omp parallel reduction(+ : bytes) reduction(max : end_ns)
		if ((uint64_t)omp_get_thread_num() < point->threads) {
			bytes = streamer_run(&self->streamer, start_ns + self->slice_ns, INFINITY);
			end_ns = clock_now_ns();
		}
		point->bytes += bytes;
		point->ns += end_ns - start_ns;
		self->progress->pulses++;
	}
	return 0;
}

static double rate_of(const struct point *point)
{
	return 1e9 * (double)point->bytes / (double)point->ns;
}

static void drain(void *state, UNUSED struct histogram *access_ns, json_t *reply)
{
	struct bandwidth *self = state;
	json_t *probe = doc_object(reply, "probe");
	const struct point *last = &self->points[self->count - 1];
	double best = NAN;

	for (size_t i = 0; i < self->count; i++)
		best = fmax(best, rate_of(&self->points[i]));
	doc_set_number(probe, "bandwidth_bytes_per_s", best);
	self->was_rising = self->count > 1 && rate_of(last) > STILL_RISING * rate_of(last - 1);
	for (struct point *point = self->points; point <= last; point++) {
		json_t *entry = doc_append_object(probe, "curve");

		doc_set_count(entry, "threads", point->threads);
		doc_set_number(entry, "bandwidth_bytes_per_s", rate_of(point));
		if (rate_of(point) >= SATURATED_SHARE * best &&
		    !doc_get(probe, "saturation_threads"))
			doc_set_count(probe, "saturation_threads", point->threads);
		*point = (struct point){ point->threads };
	}
}

static int finish(void *state, UNUSED const json_t *order, json_t *facts, UNUSED struct error *err)
{
	auto_free struct bandwidth *self = state;

	if (self->was_rising)
		doc_set_text(doc_object(facts, "flags"), "unsaturated",
		             "bandwidth still rose with the last core, so the memory may have more "
		             "than these CPUs can draw");
	paged_store_close(&self->buffer);
	free(self->points);
	return 0;
}

const struct workload_engine bandwidth_engine = { &bandwidth_type, prepare, step, drain, finish };
