/*
 * Latency against bandwidth. One thread chases pointers in half of the buffer, while the rest
 * stream through the other half: first flat out, and then held to shares of what that gave.
 */
#include <omp.h>

#include "workloads/probes/buffer.h"
#include "workloads/probes/chase.h"
#include "workloads/probes/streamer.h"

/* Closer together near the top, where the curve bends. */
static const double loads[] = { 0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 1 };

#define POINTS ARRAY_SIZE(loads)

struct point {
	uint64_t bytes, ns, chased, chased_ns;
};

struct loaded {
	struct probe_spec spec;
	struct region buffer;
	struct streamer streamer;
	struct chase chase;
	struct workload_progress *progress;
	uint64_t streaming_threads;
	struct point points[POINTS];
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct loaded *self = state;
	uint64_t half = worker->job.workload.bytes / 2, threads = worker->job.workload.threads;

	self->progress = worker->progress;
	self->streaming_threads = threads - 1;
	TRY(probe_buffer_open(&self->buffer, &self->spec, worker, err));
	self->chase = chase_build(self->buffer.data, half, self->spec.seed, worker->progress);
	streamer_init(&self->streamer, (char *)self->buffer.data + half, half, &self->spec,
	              threads);
	return 0;
}

/* Returns what each streaming thread moved, for each nanosecond. */
static double measure(struct loaded *self, struct point *point, double bytes_per_ns)
{
	uint64_t start_ns = clock_now_ns(), end_ns = start_ns + self->spec.slice_ns, bytes = 0, ns;

#pragma omp parallel reduction(+ : bytes)
	if (omp_get_thread_num() == 0) {
		do {
			point->chased_ns += chase_run_ns(&self->chase);
			point->chased += CHASE_LOADS;
		} while (clock_now_ns() < end_ns);
	} else if (bytes_per_ns > 0) {
		bytes = streamer_run(&self->streamer, end_ns, bytes_per_ns);
	}
	ns = clock_now_ns() - start_ns;
	point->bytes += bytes;
	point->ns += ns;
	self->progress->pulses++;
	return (double)bytes / (double)ns / (double)self->streaming_threads;
}

static int step(void *state, UNUSED struct worker *worker, UNUSED struct error *err)
{
	struct loaded *self = state;
	double full = measure(self, &self->points[POINTS - 1], INFINITY);

	for (size_t i = POINTS - 1; i-- > 0;)
		measure(self, &self->points[i], loads[i] * full);
	return 0;
}

static void drain(void *state, UNUSED struct histogram *access_ns, struct window_reply *reply)
{
	struct loaded *self = state;
	json_t *probe = reply->probe = json_object(), *entry = NULL;

	for (size_t i = 0; i < POINTS; i++) {
		struct point point = self->points[i];

		entry = doc_append_object(probe, "curve");
		doc_set_number(entry, "load", loads[i]);
		doc_set_number(entry, "bandwidth_bytes_per_s",
		               1e9 * (double)(point.bytes + point.chased * CHASE_LINE_BYTES) /
		                       (double)point.ns);
		doc_set_number(entry, "latency_ns", (double)point.chased_ns / (double)point.chased);
		self->points[i] = (struct point){ 0 };
	}
	json_object_set(probe, "loaded_latency_ns", doc_get(entry, "latency_ns"));
	json_object_set(probe, "loaded_bandwidth_bytes_per_s",
	                doc_get(entry, "bandwidth_bytes_per_s"));
}

static int finish(void *state, UNUSED struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct loaded *self = state;

	region_close(&self->buffer);
	return 0;
}

const struct workload_engine loaded_latency_engine = {
	"loaded-latency", sizeof(struct loaded), prepare, step, drain, finish
};
