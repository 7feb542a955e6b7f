/* Bandwidth. Each step gives every number of threads one slice, so a drift touches all alike. */
#include <omp.h>

#include "workloads/probes/buffer.h"
#include "workloads/probes/streamer.h"

#define SATURATED_SHARE 0.95
#define STILL_RISING 1.1

struct point {
	uint64_t threads, bytes, ns;
};

struct bandwidth {
	struct probe_spec spec;
	struct region buffer;
	struct streamer streamer;
	struct point *points;
	size_t count;
	bool was_rising;
};

/* 1, 2, 3, 4, 6, 8, 12, 16, ... */
static uint64_t next_threads(uint64_t threads)
{
	return threads & (threads - 1) ? threads / 3 * 4 : threads + divide_up(threads, 2);
}

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct bandwidth *self = state;
	uint64_t most = worker->job.workload.threads;

	TRY(probe_buffer_open(&self->buffer, &self->spec, worker, err));
	streamer_init(&self->streamer, self->buffer.data, self->buffer.bytes, &self->spec, most);
	for (uint64_t threads = 1; self->spec.sweeps_threads && threads < most;
	     threads = next_threads(threads))
		APPEND(self->points, self->count)->threads = threads;
	APPEND(self->points, self->count)->threads = most;
	return 0;
}

static int step(void *state, struct worker *worker, UNUSED struct error *err)
{
	struct bandwidth *self = state;

	for_each(point, self->points, self->count) {
		uint64_t start_ns = clock_now_ns(), end_ns = 0, bytes = 0;

#pragma omp parallel reduction(+ : bytes) reduction(max : end_ns)
		if ((uint64_t)omp_get_thread_num() < point->threads) {
			bytes = streamer_run(&self->streamer, start_ns + self->spec.slice_ns,
			                     INFINITY);
			end_ns = clock_now_ns();
		}
		point->bytes += bytes;
		point->ns += end_ns - start_ns;
		worker->progress->pulses++;
	}
	return 0;
}

static double rate_of(const struct point *point)
{
	return 1e9 * (double)point->bytes / (double)point->ns;
}

static void drain(void *state, UNUSED struct histogram *access_ns, struct window_reply *reply)
{
	struct bandwidth *self = state;
	json_t *probe = reply->probe = json_object();
	const struct point *last = &self->points[self->count - 1];
	double best = NAN;

	for (size_t i = 0; i < self->count; i++)
		best = fmax(best, rate_of(&self->points[i]));
	doc_set_number(probe, "bandwidth_bytes_per_s", best);
	self->was_rising = self->count > 1 && rate_of(last) > STILL_RISING * rate_of(last - 1);
	for_each(point, self->points, self->count) {
		json_t *entry = doc_append_object(probe, "curve");

		doc_set_count(entry, "threads", point->threads);
		doc_set_number(entry, "bandwidth_bytes_per_s", rate_of(point));
		if (rate_of(point) >= SATURATED_SHARE * best &&
		    !doc_get(probe, "saturation_threads"))
			doc_set_count(probe, "saturation_threads", point->threads);
		*point = (struct point){ point->threads };
	}
}

static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct bandwidth *self = state;

	if (self->was_rising)
		worker_facts_flag(&worker->facts, "unsaturated",
		                  "bandwidth was still rising when the last core was added, so the "
		                  "memory may be capable of more than these CPUs can use");
	region_close(&self->buffer);
	free(self->points);
	return 0;
}

const struct workload_engine bandwidth_engine = { "bandwidth", sizeof(struct bandwidth),
	                                          prepare,     step,
	                                          drain,       finish };
