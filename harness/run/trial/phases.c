#include "run/trial/phases.h"

#include "base/clock.h"
#include "run/trial/follow.h"

static int fill(struct phases *self, const struct job *job, struct error *err)
{
	struct trial *trial = self->trial;
	auto_json json_t *message = schema_write(&job_schema, job);
	auto_json json_t *facts = NULL;

	phase_read_edge(self, &trial->readings.start, MOMENT_BEGIN);
	TRY(phase_await(self, message, &facts, err));
	trial->fill_ns = (double)(clock_now_ns() - self->phase_start_ns);
	trial->has_worker = true;
	schema_read(&worker_facts_schema, facts, &trial->worker);
	self->run->sampler.target.address = trial->worker.address;
	self->run->sampler.target.bytes = trial->worker.bytes;
	trial->worker.address = 0;
	return 0;
}

static int warm_up(struct phases *self, struct error *err)
{
	const struct run_section *timing = &self->timing;
	bool automatic = timing->warmup_ns == OPTION_AUTO;
	CLEANUP(window_reply_free) struct window_reply reply = { 0 };

	self->trial->has_warmup = true;
	phase_enter(self, PHASE_WARMUP,
	            (struct order){ ORDER_RUN, timing->warmup_steps,
	                            automatic ? timing->warmup_max_ns : timing->warmup_ns });
	phase_take_sample(self);
	TRY(phase_await_window(self, &reply, err));
	self->trial->warmup =
		(struct warmup){ (double)self->worker->progress->steps, (double)self->run_ns,
		                 automatic ? answer_of(self->settled) : ANSWER_UNKNOWN };
	return 0;
}

static int measure(struct phases *self, struct error *err)
{
	CLEANUP(window_reply_free) struct window_reply reply = { 0 };

	TRY(warm_up(self, err));
	phase_enter(self, PHASE_MEASURE,
	            (struct order){ ORDER_RUN, self->timing.steps, self->timing.duration_ns });
	TRY(phase_mark_edge(self, MOMENT_BEGIN, err));
	TRY(phase_await_window(self, &reply, err));
	TRY(phase_mark_edge(self, MOMENT_END, err));
	self->trial->drifted = answer_of(settle_drifted(&self->traffic));
	phase_keep_window(&self->trial->window, &reply);
	return 0;
}

static bool wants_floor(const struct phases *self)
{
	bool fits = self->cell->spec.bytes <= plan_cell_memory_bytes(self->cell);

	return self->type->has_rows &&
	       (self->timing.floor == CHOICE_YES || (self->timing.floor == CHOICE_AUTO && !fits));
}

static double resident_bytes(const struct phases *self, const json_t *reading)
{
	return doc_number(reading, "residency.bytes") -
	       phase_level_of(self, "swapped_bytes", reading);
}

static struct floor_order floor_of_window(const struct phases *self)
{
	const struct trial_readings *readings = &self->trial->readings;
	/* The kernel may have let it have more than its tiers, and a bound must allow for that. */
	double bytes = fmax(
		(double)plan_cell_memory_bytes(self->cell),
		fmax(resident_bytes(self, readings->begin), resident_bytes(self, readings->end)));

	return (struct floor_order){
		.first_step = doc_count(readings->begin, "work.steps"),
		.memory_bytes = (uint64_t)bytes + self->cell->cell->tiers.accelerator_bytes,
		.exact_lookups = self->timing.floor_exact_lookups,
	};
}

static int checksum(struct phases *self, struct error *err)
{
	struct worker_facts *facts = &self->trial->worker;
	struct floor_order floor = floor_of_window(self);
	struct order finish = { ORDER_FINISH, .floor = wants_floor(self) ? &floor : NULL };
	auto_json json_t *order = NULL;
	auto_json json_t *earlier = schema_write(&worker_facts_schema, facts);
	auto_json json_t *later = NULL;

	TRY(clients_take_said(&self->clients, &finish.said, err));
	order = schema_write(&order_schema, &finish);
	free(finish.said);
	phase_enter(self, PHASE_CHECKSUM, (struct order){ ORDER_FINISH });
	TRY(phase_await(self, order, &later, err));
	json_object_update_recursive(earlier, later);
	schema_free(&worker_facts_schema, facts);
	schema_read(&worker_facts_schema, earlier, facts);
	return 0;
}

int phases_run(struct run *run, struct worker_process *worker, const struct job *job,
               struct trial *trial, struct error *err)
{
	const struct plan_cell *cell = &run->plan->cells[trial->cell];
	struct phases self = { run,    cell, cell->cell->type, plan_cell_timing(run->plan, cell),
		               worker, trial };
	int result;

	steering_open(&self.steering, &cell->cell->policy,
	              (struct mechanism_target){ &cell->mechanisms, run->plan->nodes.of,
	                                         run->sampler.target.cgroup, run->storage,
	                                         &run->journal, worker->progress, cell->bytes });
	checkpoint_open(&self.checkpoint, run->folder, run->storage);
	clients_open(&self.clients, job);
	pauses_watch(&self.pauses, worker->pid);
	result = fill(&self, job, err);
	if (result == 0)
		result = self.type->is_foreign ? follow_program(&self, err) : measure(&self, err);
	steering_stop(&self.steering);
	result = result ?: checksum(&self, err);
	pauses_unwatch(&self.pauses);
	clients_close(&self.clients);
	checkpoint_close(&self.checkpoint);
	return result;
}
