#include "run/trial/phase.h"

#include <poll.h>

#include "base/clock.h"
#include "model/channel.h"
#include "model/metrics/metric.h"
#include "model/validity/rules.h"
#include "run/trial/quiet.h"
#include "sys/memory/swap_areas.h"
#include "sys/process/spawn.h"

#define TICK_NS (100 * NS_PER_MS)
#define PROMOTION_WAIT_NS (10 * NS_PER_S)

static const char *phase_name(const struct phases *self)
{
	static const char *const names[] = { "fill", "warm-up", "measure", "checksum" };

	if (self->type->is_foreign)
		return self->phase == PHASE_WARMUP ? "setup" : "run";
	return self->type->is_probe && self->phase == PHASE_CHECKSUM ? "finish"
	                                                             : names[self->phase];
}

static bool is_stepping(const struct phases *self)
{
	return self->phase == PHASE_WARMUP || self->phase == PHASE_MEASURE;
}

static bool awaits_settling(const struct phases *self)
{
	return self->phase == PHASE_WARMUP && !self->type->is_foreign &&
	       self->timing.warmup_ns == OPTION_AUTO;
}

double phase_level_of(const struct phases *self, const char *metric, const json_t *reading)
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
	clients_read(&self->clients, reading);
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
	double swapped = phase_level_of(self, "swapped_bytes", reading);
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

void phase_read_edge(struct phases *self, json_t **edge, enum moment moment)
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
	       phase_level_of(self, "resident_slow_bytes", reading) > 0 &&
	       clock_now_ns() - self->phase_start_ns < PROMOTION_WAIT_NS;
}

void phase_take_sample(struct phases *self)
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

void phase_enter(struct phases *self, enum phase phase, struct order order)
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
	return err->code = PHASE_INVALID;
}

/* The end of a setup or a load is the end of the phase. */
static int check_clients(struct phases *self, struct error *err)
{
	int ended = clients_check(&self->clients, err);

	if (ended > 0)
		self->worker->progress->stop = true;
	return MIN(ended, 0);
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

int phase_await(struct phases *self, const json_t *message, json_t **reply, struct error *err)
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
		TRY(check_clients(self, err));
		self->worker->progress->watched_ns = now_ns;
		card_watch_tick(&run->cards);
		sampler_tick(&run->sampler);
		if (is_stepping(self))
			TRY(steering_tick(&self->steering, err));
		if (now_ns >= self->next_sample_ns && self->phase != PHASE_CHECKSUM) {
			TRY(steering_refresh(&self->steering, err));
			phase_take_sample(self);
		}
		show_progress(self, now_ns);

		if (self->phase != PHASE_CHECKSUM)
			wake_ns = MIN(wake_ns, self->next_sample_ns);
		if (is_answered_within(self, wake_ns - now_ns))
			return receive(self, reply, err);
	}
}

void window_reply_free(struct window_reply *reply)
{
	schema_free(&window_reply_schema, reply);
}

int phase_await_window(struct phases *self, struct window_reply *reply, struct error *err)
{
	auto_json json_t *order = schema_write(&order_schema, &self->order);
	auto_json json_t *answer = NULL;

	TRY(phase_await(self, order, &answer, err));
	window_reply_free(reply);
	schema_read(&window_reply_schema, answer, reply);
	self->run_ns += reply->run_ns;
	return 0;
}

void phase_keep_window(struct trial_window *window, struct window_reply *reply)
{
	window->histograms[HISTOGRAM_STEP] = TAKE(reply->step_histogram);
	window->histograms[HISTOGRAM_ACCESS] = TAKE(reply->access_histogram);
	window->histograms[HISTOGRAM_STORM] = TAKE(reply->storm_histogram);
	window->histograms[HISTOGRAM_LOAD] = TAKE(reply->load_histogram);
	window->behind_ns = reply->behind_ns;
	window->probe = TAKE(reply->probe);
}

/* An observed job does not pause, so there is no quiet to wait for. */
int phase_mark_edge(struct phases *self, enum moment moment, struct error *err)
{
	struct trial_readings *readings = &self->trial->readings;

	background_pause(&self->run->background, true);
	if (!self->run->plan->observes)
		TRY(quiet_await(self->run, err));
	TRY(steering_refresh(&self->steering, err));
	phase_read_edge(self, moment == MOMENT_BEGIN ? &readings->begin : &readings->end, moment);
	background_pause(&self->run->background, false);
	return 0;
}
