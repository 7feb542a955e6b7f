#include "run/trial/phases.h"

#include <poll.h>

#include "base/clock.h"
#include "model/channel.h"
#include "model/job.h"
#include "model/metrics/metric.h"
#include "model/validity/rules.h"
#include "run/trial/checkpoint.h"
#include "run/trial/pauses.h"
#include "run/trial/quiet.h"
#include "run/trial/settle.h"
#include "run/trial/steering.h"
#include "sys/memory/swap_areas.h"
#include "sys/process/spawn.h"

#define TICK_NS (100 * NS_PER_MS)
#define PROMOTION_WAIT_NS (10 * NS_PER_S)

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

	enum phase phase;
	struct order order; /* that the worker carries out in it, after the fill */
	uint64_t phase_start_ns, phase_first_step, next_sample_ns;
	uint64_t run_ns;        /* of all its steps so far */
	struct traffic traffic; /* of this phase */
	bool settled;
};

static const char *phase_name(const struct phases *self)
{
	static const char *const names[] = { "fill", "warm-up", "measure", "checksum" };

	if (self->type->is_foreign)
		return "run";
	return self->type->is_probe && self->phase == PHASE_CHECKSUM ? "finish"
	                                                             : names[self->phase];
}

static bool is_stepping(const struct phases *self)
{
	return self->phase == PHASE_WARMUP || self->phase == PHASE_MEASURE;
}

static bool awaits_settling(const struct phases *self)
{
	return self->phase == PHASE_WARMUP && self->timing.warmup_ns == OPTION_AUTO;
}

static double level_of(const struct phases *self, const char *metric, const json_t *reading)
{
	return metric_over(metric, self->run->manifest, reading, reading);
}

static void keep_reading(json_t **place, json_t *reading)
{
	json_decref(*place);
	*place = json_incref(reading);
}

static json_t *read_all(struct phases *self, enum moment moment)
{
	json_t *reading = sampler_read(&self->run->sampler, moment);
	json_t **fullest = &self->trial->readings.fullest;

	reading_label(reading, self->trial, phase_name(self));
	workload_progress_to_json(self->worker->progress, doc_object(reading, "work"));
	if (self->type->is_foreign && !self->type->is_probe)
		doc_set_count(doc_get(reading, "work"), "foreign", 1);
	/* A foreign program may have no memory yet at one edge, and be gone at the other. */
	if (self->type->is_foreign &&
	    doc_count(reading, "residency.bytes") > doc_count(*fullest, "residency.bytes"))
		keep_reading(fullest, reading);
	steering_read(&self->steering, reading);
	background_read(&self->run->background, reading);
	checkpoint_offer(&self->checkpoint, reading);
	sampler_keep(&self->run->sampler, reading);
	self->next_sample_ns = clock_now_ns() + self->timing.interval_ns;
	return reading;
}

static void note_traffic(struct phases *self, const json_t *reading)
{
	double page_bytes = (double)page_size();
	double moved = metric_over("migrate_bytes", self->run->manifest,
	                           self->trial->readings.start, reading);
	double swapped = level_of(self, "swapped_bytes", reading);
	double refilled = doc_number(reading, "vmstat.pswpin") +
	                  (double)doc_count(reading, "work.store_read_bytes") / page_bytes;

	/* To a store with a log, what it has no room for is as good as swapped. */
	if (doc_get(reading, "work.store_log_bytes"))
		swapped += (double)self->cell->spec.bytes - (double)self->run->sampler.target.bytes;
	traffic_add(&self->traffic, (struct traffic_point){
					    .steps = reading_steps(reading),
					    .lookups = doc_number(reading, "work.lookups"),
					    .refilled_pages = refilled,
					    .migrated_pages = moved / page_bytes,
					    .seconds = reading_time_ns(reading) / 1e9,
					    .swapped_pages = swapped / page_bytes,
				    });
}

static void read_edge(struct phases *self, json_t **edge, enum moment moment)
{
	auto_json json_t *reading = read_all(self, moment);

	doc_set_count(doc_object(reading, "work"), "run_ns", self->run_ns);
	keep_reading(edge, reading);
	note_traffic(self, reading);
}

/* The NUMA scanner takes some seconds to come round, and until then promotion looks finished. */
static bool awaits_promotion(const struct phases *self, const json_t *reading)
{
	return policy_promotes(&self->cell->cell->policy) &&
	       level_of(self, "resident_slow_bytes", reading) > 0 &&
	       clock_now_ns() - self->phase_start_ns < PROMOTION_WAIT_NS;
}

static void take_sample(struct phases *self)
{
	auto_json json_t *reading = read_all(self, MOMENT_SAMPLE);

	note_traffic(self, reading);
	if (awaits_settling(self) && settle_reached(&self->traffic) &&
	    !awaits_promotion(self, reading)) {
		self->settled = true;
		self->worker->progress->stop = true;
	}
}

static void show_progress(const struct phases *self, uint64_t now_ns)
{
	const struct run_section *timing = &self->timing;
	const struct workload_progress *progress = self->worker->progress;
	double elapsed_ns = (double)(now_ns - self->phase_start_ns);
	double steps = (double)(progress->steps - self->phase_first_step);
	double fraction = (double)progress->swept_bytes / (double)self->cell->spec.bytes, left_ns;

	if (is_stepping(self))
		fraction = self->order.ns ? elapsed_ns / (double)self->order.ns
		                          : steps / (double)self->order.steps;
	left_ns = fmax(elapsed_ns / fraction - elapsed_ns, 0);
	if (awaits_settling(self)) {
		fraction = NAN;
		left_ns = fmin(left_ns, elapsed_ns / 2);
	}
	if (self->phase == PHASE_WARMUP)
		left_ns += timing->duration_ns ? (double)timing->duration_ns
		                               : (double)timing->steps * elapsed_ns / steps;
	/* The checksum takes about as long as the fill, whose time is NAN until it is over. */
	if (self->phase != PHASE_CHECKSUM)
		left_ns += self->trial->fill_ns;
	if (self->type->is_foreign)
		fraction = left_ns = NAN;
	progress_update(&self->run->progress, phase_name(self), fraction,
	                isfinite(left_ns) ? left_ns : NAN);
}

static void enter_phase(struct phases *self, enum phase phase, struct order order)
{
	self->phase = phase;
	self->order = order;
	self->phase_first_step = self->worker->progress->steps;
	self->traffic = (struct traffic){ 0 };
	self->worker->progress->stop = false;
}

/* Such a trial is lost already. To go on would thrash the machine's own swap, or fill its zram. */
static int check_spill(const struct phases *self, struct error *err)
{
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };
	const char *own = self->run->swap_path;

	if (!own || self->phase == PHASE_CHECKSUM || swap_areas_read("", &areas, err) < 0 ||
	    rules_check_spill(
		    &self->run->manifest->facts.platform,
		    (double)swap_areas_used_elsewhere(&areas, own) -
			    doc_number(self->trial->readings.start, "swaps.other_used_bytes"),
		    err) == 0)
		return 0;
	return err->code = PHASES_INVALID;
}

static int receive(struct phases *self, json_t **reply, struct error *err)
{
	bool was_away =
		clock_now_ns() > self->worker->progress->watched_ns + WORKLOAD_UNWATCHED_MAX_NS;
	int result = worker_receive(self->worker, self->run->sampler.target.cgroup, reply, err);

	/* A worker that gave up on us has not failed, so --resume is to repeat its trial. */
	if (result < 0 && was_away)
		self->trial->stopped_by = STOP_SUPERVISOR;
	return result;
}

static bool is_answered_within(struct phases *self, uint64_t wait_ns)
{
	struct pollfd channel = { self->worker->channel, POLLIN, 0 };
	struct trial_window outside_window = { 0 };
	uint64_t due_ns = clock_now_ns() + wait_ns;
	int ready = poll(&channel, 1, (int)divide_up(wait_ns, NS_PER_MS));

	pauses_note(&self->pauses, due_ns,
	            self->phase == PHASE_MEASURE ? &self->trial->window : &outside_window);
	return ready > 0;
}

/* Sends a message, and samples and keeps watch until it is answered. */
static int await(struct phases *self, const json_t *message, json_t **reply, struct error *err)
{
	struct run *run = self->run;

	self->worker->progress->watched_ns = self->phase_start_ns = clock_now_ns();
	guard_watch(&run->guard, self->worker, phase_name(self));
	/* If the worker is dead this fails, and the reply says why. */
	channel_send(self->worker->channel, message, err);
	for (;;) {
		uint64_t now_ns = clock_now_ns(), wake_ns = now_ns + TICK_NS;

		if (run->guard.outlasts_signal && signals_caught())
			self->worker->progress->stop = true;
		TRY(guard_check(&run->guard, err));
		TRY(check_spill(self, err));
		TRY(background_check(&run->background, err));
		self->worker->progress->watched_ns = now_ns;
		card_watch_tick(&run->cards);
		sampler_tick(&run->sampler);
		if (is_stepping(self))
			TRY(steering_tick(&self->steering, err));
		if (now_ns >= self->next_sample_ns && self->phase != PHASE_CHECKSUM) {
			TRY(steering_refresh(&self->steering, err));
			take_sample(self);
		}
		show_progress(self, now_ns);

		if (self->phase != PHASE_CHECKSUM)
			wake_ns = MIN(wake_ns, self->next_sample_ns);
		if (is_answered_within(self, wake_ns - now_ns))
			return receive(self, reply, err);
	}
}

static void reply_free(struct window_reply *reply)
{
	schema_free(&window_reply_schema, reply);
}

/* Has the worker run steps, or follow its program, as the phase's order says. */
static int await_window(struct phases *self, struct window_reply *reply, struct error *err)
{
	auto_json json_t *order = schema_write(&order_schema, &self->order);
	auto_json json_t *answer = NULL;

	TRY(await(self, order, &answer, err));
	reply_free(reply);
	schema_read(&window_reply_schema, answer, reply);
	self->run_ns += reply->run_ns;
	return 0;
}

static void keep_window(struct trial_window *window, struct window_reply *reply)
{
	window->histograms[HISTOGRAM_STEP] = TAKE(reply->step_histogram);
	window->histograms[HISTOGRAM_ACCESS] = TAKE(reply->access_histogram);
	window->histograms[HISTOGRAM_STORM] = TAKE(reply->storm_histogram);
	window->behind_ns = reply->behind_ns;
	window->probe = TAKE(reply->probe);
}

static int fill(struct phases *self, const json_t *job, struct error *err)
{
	struct trial *trial = self->trial;
	auto_json json_t *facts = NULL;

	read_edge(self, &trial->readings.start, MOMENT_BEGIN);
	TRY(await(self, job, &facts, err));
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
	CLEANUP(reply_free) struct window_reply reply = { 0 };

	self->trial->has_warmup = true;
	enter_phase(self, PHASE_WARMUP,
	            (struct order){ ORDER_RUN, timing->warmup_steps,
	                            automatic ? timing->warmup_max_ns : timing->warmup_ns });
	take_sample(self);
	TRY(await_window(self, &reply, err));
	self->trial->warmup =
		(struct warmup){ (double)self->worker->progress->steps, (double)self->run_ns,
		                 automatic ? answer_of(self->settled) : ANSWER_UNKNOWN };
	return 0;
}

/* An observed job does not pause, so there is no quiet to wait for. */
static int mark_edge(struct phases *self, enum moment moment, struct error *err)
{
	struct trial_readings *readings = &self->trial->readings;

	background_pause(&self->run->background, true);
	if (!self->run->plan->observes)
		TRY(quiet_await(self->run, err));
	TRY(steering_refresh(&self->steering, err));
	read_edge(self, moment == MOMENT_BEGIN ? &readings->begin : &readings->end, moment);
	background_pause(&self->run->background, false);
	return 0;
}

static int measure(struct phases *self, struct error *err)
{
	CLEANUP(reply_free) struct window_reply reply = { 0 };

	TRY(warm_up(self, err));
	enter_phase(self, PHASE_MEASURE,
	            (struct order){ ORDER_RUN, self->timing.steps, self->timing.duration_ns });
	TRY(mark_edge(self, MOMENT_BEGIN, err));
	TRY(await_window(self, &reply, err));
	TRY(mark_edge(self, MOMENT_END, err));
	self->trial->drifted = answer_of(settle_drifted(&self->traffic));
	keep_window(&self->trial->window, &reply);
	return 0;
}

/* What a program never told is missing, not zero; and one that has exited has no pages. */
static void withdraw_unknowns(struct trial *trial, const struct window_reply *reply)
{
	json_t *work = doc_get(trial->readings.end, "work"), *why;
	const char *count;

	json_object_foreach(reply->unreported, count, why) {
		json_object_del(work, count);
		json_object_set(doc_object(work, "why"), count, why);
	}
	if (reply->exited && json_object_del(trial->readings.end, "residency") == 0)
		trial_note_unavailable(trial, "residency",
		                       "the program had exited by the end of the window");
}

/* The window is a foreign program's whole life, unless it marks a beginning or an end. */
static int follow(struct phases *self, struct error *err)
{
	CLEANUP(reply_free) struct window_reply reply = { 0 };

	enter_phase(self, PHASE_MEASURE, (struct order){ ORDER_FOLLOW });
	do {
		TRY(mark_edge(self, MOMENT_BEGIN, err));
		TRY(await_window(self, &reply, err));
	} while (reply.begins);
	TRY(mark_edge(self, MOMENT_END, err));
	withdraw_unknowns(self->trial, &reply);
	keep_window(&self->trial->window, &reply);
	return 0;
}

static bool wants_floor(const struct phases *self)
{
	bool fits = self->cell->spec.bytes <= plan_cell_memory_bytes(self->cell);

	return self->type->has_rows &&
	       (self->timing.floor == FLOOR_YES || (self->timing.floor == FLOOR_AUTO && !fits));
}

static double resident_bytes(const struct phases *self, const json_t *reading)
{
	return doc_number(reading, "residency.bytes") - level_of(self, "swapped_bytes", reading);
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
	const struct order finish = { ORDER_FINISH, .floor = wants_floor(self) ? &floor : NULL };
	auto_json json_t *order = schema_write(&order_schema, &finish);
	auto_json json_t *earlier = schema_write(&worker_facts_schema, facts);
	auto_json json_t *later = NULL;

	enter_phase(self, PHASE_CHECKSUM, (struct order){ ORDER_FINISH });
	TRY(await(self, order, &later, err));
	json_object_update_recursive(earlier, later);
	schema_free(&worker_facts_schema, facts);
	schema_read(&worker_facts_schema, earlier, facts);
	return 0;
}

int phases_run(struct run *run, struct worker_process *worker, const json_t *job,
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
	pauses_watch(&self.pauses, worker->pid);
	result = fill(&self, job, err);
	if (result == 0)
		result = self.type->is_foreign ? follow(&self, err) : measure(&self, err);
	steering_stop(&self.steering);
	result = result ?: checksum(&self, err);
	pauses_unwatch(&self.pauses);
	checkpoint_close(&self.checkpoint);
	return result;
}
