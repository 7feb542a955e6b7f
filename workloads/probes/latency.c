/* Idle latency. Each step is one long run of loads for the mean, and then single ones for tails. */
#include <omp.h>

#include "base/random.h"
#include "workloads/engines.h"
#include "workloads/probes/buffer.h"
#include "workloads/probes/chase.h"

#define ROUNDS 8 /* in a step, so that waking the threads is a small part of it */

struct chaser {
	struct chase chase;
	uint64_t loads, ns;
	struct histogram load_ns;
};

struct latency {
	struct paged_store buffer;
	struct chaser *chasers;
	size_t count;
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct latency *self = *state = xcalloc(1, sizeof(*self));
	uint64_t part, seed = doc_count(job, "workload.data.seed");

	self->count = doc_count(job, "workload.threads");
	self->chasers = xcalloc(self->count, sizeof(*self->chasers));
	TRY(probe_buffer_open(&self->buffer, job, progress, facts, err));
	/* Apart, because on one cycle a thread would catch up with the next, and then only hit. */
	part = self->buffer.bytes / self->count / CHASE_LINE_BYTES * CHASE_LINE_BYTES;
#pragma omp parallel for schedule(static, 1)
	for (size_t i = 0; i < self->count; i++)
		self->chasers[i].chase = chase_build((char *)self->buffer.data + i * part, part,
		                                     random_at(seed, i), progress);
	return 0;
}

static int step(void *state, UNUSED uint64_t number, UNUSED struct error *err)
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

static void drain(void *state, struct histogram *access_ns, json_t *reply)
{
	struct latency *self = state;
	double loads = 0, ns = 0;

	for (struct chaser *chaser = self->chasers; chaser < self->chasers + self->count;
	     chaser++) {
		histogram_merge(access_ns, &chaser->load_ns);
		loads += (double)chaser->loads;
		ns += (double)chaser->ns;
		*chaser = (struct chaser){ chaser->chase };
	}
	doc_set_number(doc_object(reply, "probe"), "latency_ns", ns / loads);
}

static int finish(void *state, UNUSED const json_t *order, UNUSED json_t *facts,
                  UNUSED struct error *err)
{
	auto_free struct latency *self = state;

	paged_store_close(&self->buffer);
	free(self->chasers);
	return 0;
}

const struct workload_engine latency_engine = { &latency_type, prepare, step, drain, finish };
