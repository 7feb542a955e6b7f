/* Idle latency. Each step is one long run of loads for the mean, and then single ones for tails. */
#include <omp.h>

#include "base/alloc.h"
#include "workloads/probes/buffer.h"
#include "workloads/probes/chase.h"

#define ROUNDS 8 /* in a step, so that waking the threads is a small part of it */

struct chaser {
	struct chase chase;
	uint64_t loads, ns;
	struct histogram load_ns;
};

struct latency {
	struct probe_spec spec;
	struct region buffer;
	struct chaser *chasers;
	size_t count;
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct latency *self = state;
	uint64_t part;

	self->count = worker->job.workload.threads;
	TRY(alloc_array(&self->chasers, self->count, "workload.threads", err));
	TRY(probe_buffer_open(&self->buffer, &self->spec, worker, err));
	/* Apart, because on one cycle a thread would catch up with the next, and then only hit. */
	part = self->buffer.bytes / self->count / CHASE_LINE_BYTES * CHASE_LINE_BYTES;
#pragma omp parallel for schedule(static, 1)
	for (size_t i = 0; i < self->count; i++)
		self->chasers[i].chase =
			chase_build((char *)self->buffer.data + i * part, part,
		                    random_at(self->spec.seed, i), worker->progress);
	return 0;
}

static int step(void *state, UNUSED struct worker *worker, UNUSED struct error *err)
{
	struct latency *self = state;

#pragma omp parallel
	for (int round = 0; round < ROUNDS; round++) {
		struct chaser *chaser = &self->chasers[omp_get_thread_num()];

		chaser->ns += chase_run_ns(&chaser->chase);
		chaser->loads += CHASE_LOADS;
		chase_time_each(&chaser->chase, CHASE_LOADS, &chaser->load_ns);
	}
	return 0;
}

static void drain(void *state, struct histogram *access_ns, struct window_reply *reply)
{
	struct latency *self = state;
	double loads = 0, ns = 0;

	for_each(chaser, self->chasers, self->count) {
		histogram_merge(access_ns, &chaser->load_ns);
		loads += (double)chaser->loads;
		ns += (double)chaser->ns;
		*chaser = (struct chaser){ chaser->chase };
	}
	reply->probe = json_object();
	doc_set_number(reply->probe, "latency_ns", ns / loads);
}

static int finish(void *state, UNUSED struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct latency *self = state;

	region_close(&self->buffer);
	free(self->chasers);
	return 0;
}

const struct workload_engine latency_engine = { "latency", sizeof(struct latency),
	                                        prepare,   step,
	                                        drain,     finish };
