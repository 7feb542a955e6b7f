/* The worker's half of a workload: it carries out a spec. It never prints or changes the system. */
#pragma once

#include "base/histogram.h"
#include "model/job.h"
#include "model/job_reply.h"
#include "model/workload_progress.h"

/* What an engine and its stores have of the worker process, for as long as it runs. */
struct worker {
	struct job job;
	struct workload_progress *progress;
	struct worker_facts facts; /* they are sent after prepare(), and again after finish() */
};

struct workload_engine {
	/* Its type's. A pointer to the type would put the supervisor's libraries in the tiers. */
	const char *name;
	size_t state_size; /* each function gets this much, zeroed before prepare() */

	/* An engine needs step() or follow(). Any other may be NULL. */

	/* Allocates and fills. */
	int (*prepare)(void *state, struct worker *worker, struct error *err);
	/* Runs step number `progress->steps`, and adds all but the step itself to the progress. */
	int (*step)(void *state, struct worker *worker, struct error *err);
	/* Hands over what it has measured since the last call. */
	void (*drain)(void *state, struct histogram *access_ns, struct window_reply *reply);
	/* Verifies, adds what is known at the end to the facts, and releases what the state has. */
	int (*finish)(void *state, struct worker *worker, const struct order *order,
	              struct error *err);

	/* In place of step(), for a foreign workload: answers ORDER_FOLLOW. */
	int (*follow)(void *state, struct worker *worker, struct window_reply *reply,
	              struct error *err);
	/* Ends what would outlive the worker, if finish() was not reached. */
	void (*abandon)(void *state);

	/* When the next step is due, on a clock of the workload's own; NAN if it is not paced. */
	double (*due_ns)(const void *state);
};
