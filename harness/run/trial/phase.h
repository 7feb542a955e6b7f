/* One phase of a trial: the worker carries out an order, while the supervisor samples and keeps
 * watch. */
#pragma once

#include "run/run.h"
#include "run/trial/checkpoint.h"
#include "run/trial/clients.h"
#include "run/trial/pauses.h"
#include "run/trial/sampler.h"
#include "run/trial/settle.h"
#include "run/trial/steering.h"
#include "run/trial/worker_process.h"

/* The code of an error after which the trial is sure not to count. */
#define PHASE_INVALID (-EMEDIUMTYPE)

enum phase {
	PHASE_FILL,
	PHASE_WARMUP,
	PHASE_MEASURE,
	PHASE_CHECKSUM,
};

struct phases {
	struct run *run;
	const struct plan_cell *cell;
	const struct workload_type *type;
	struct run_section timing;
	struct worker_process *worker;
	struct trial *trial;
	struct steering steering;
	struct checkpoint checkpoint;
	struct pauses pauses;
	struct clients clients;

	enum phase phase;
	struct order order; /* that the worker carries out in it, after the fill */
	uint64_t phase_start_ns, phase_first_step, next_sample_ns;
	uint64_t run_ns;        /* of all its steps so far */
	struct traffic traffic; /* of this phase */
	bool settled;
};

void phase_enter(struct phases *self, enum phase phase, struct order order);
/* Sends a message, and samples and keeps watch until it is answered. */
int phase_await(struct phases *self, const json_t *message, json_t **reply, struct error *err);
/* Has the worker run steps, or follow its program, as the phase's order says. */
int phase_await_window(struct phases *self, struct window_reply *reply, struct error *err);
void window_reply_free(struct window_reply *reply);
void phase_keep_window(struct trial_window *window, struct window_reply *reply);

void phase_take_sample(struct phases *self);
void phase_read_edge(struct phases *self, json_t **edge, enum moment moment);
/* Takes the reading at one end of the measured window, once the machine is quiet. */
int phase_mark_edge(struct phases *self, enum moment moment, struct error *err);
double phase_level_of(const struct phases *self, const char *metric, const json_t *reading);
