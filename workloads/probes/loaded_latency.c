/*
 * Latency against bandwidth. One thread chases pointers in half of the buffer, while the rest
 * stream through the other half: first flat out, and then held to shares of what that gave.
 */
#include <omp.h>

#include "workloads/engines.h"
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
	struct paged_store buffer;
	struct streamer streamer;
	struct chase chase;
	struct workload_progress *progress;
	uint64_t slice_ns, streaming_threads;
	struct point points[POINTS];
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct loaded *self = *state = xcalloc(1, sizeof(*self));
	const json_t *spec = doc_get(job, "workload");
	uint64_t half = doc_count(spec, "bytes") / 2;

	self->progress = progress;
	self->slice_ns = doc_count(spec, "slice_ns");
	self->streaming_threads = doc_count(spec, "threads") - 1;
	TRY(probe_buffer_open(&self->buffer, job, progress, facts, err));
	self->chase = chase_build(self->buffer.data, half, doc_count(spec, "data.seed"), progress);
	return streamer_init(&self->streamer, (char *)self->buffer.data + half, half, spec, facts,
	                     err);
}

/* Returns what each streaming thread moved, for each nanosecond. */
static double measure(struct loaded *self, struct point *point, double bytes_per_ns)
{
	uint64_t start_ns = clock_now_ns(), end_ns = start_ns + self->slice_ns, bytes = 0, ns;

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

static int step(void *state, UNUSED uint64_t number, UNUSED struct error *err)
{
	struct loaded *self = state;
	double full = measure(self, &self->points[POINTS - 1], INFINITY);

	for (size_t i = POINTS - 1; i-- > 0;)
		measure(self, &self->points[i], loads[i] * full);
	return 0;
}

static void drain(void *state, UNUSED struct histogram *access_ns, json_t *reply)
{
	struct loaded *self = state;
	json_t *probe = doc_object(reply, "probe"), *entry = NULL;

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

static int finish(void *state, UNUSED const json_t *order, UNUSED json_t *facts,
                  UNUSED struct error *err)
{
	auto_free struct loaded *self = state;

	paged_store_close(&self->buffer);
	return 0;
}

const struct workload_engine loaded_latency_engine = { &loaded_latency_type, prepare, step, drain,
	                                               finish };
