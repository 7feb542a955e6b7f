#include "run/trial/phases.h"

#include <poll.h>

#include "base/clock.h"
#include "model/channel.h"
#include "model/metrics/metric.h"
#include "run/trial/quiet.h"
#include "run/trial/settle.h"
#include "run/trial/steering.h"
#include "run/trial/validity.h"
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

/* How long a phase of steps goes on. Just one of the two is set. */
struct extent {
	uint64_t steps, ns;
};

struct trial_run {
	struct run *run;
	const struct run_section *options;
	struct worker_process *worker;
	json_t *record;
	double bytes;
	bool is_foreign, is_probe;
	struct steering steering;

	enum phase phase;
	struct extent extent;
	uint64_t phase_start_ns, phase_first_step, next_sample_ns;
	uint64_t fill_ns, run_ns;
	struct traffic traffic; /* of this phase */
	bool settled;
};

static const char *phase_name(const struct trial_run *trial)
{
	static const char *const names[] = { "fill", "warm-up", "measure", "checksum" };

	if (trial->is_foreign)
		return "run";
	return trial->is_probe && trial->phase == PHASE_CHECKSUM ? "finish" : names[trial->phase];
}

/* A foreign program may have no memory yet at one edge, and be gone at the other. */
static void keep_if_fullest(struct trial_run *trial, json_t *reading)
{
	if (trial->is_foreign &&
	    doc_count(reading, "residency.bytes") >
	            doc_count(trial->record, "readings.fullest.residency.bytes"))
		json_object_set(doc_object(trial->record, "readings"), "fullest", reading);
}

static json_t *read_all(struct trial_run *trial, enum moment moment)
{
	json_t *reading = sampler_read(&trial->run->sampler, moment);

	json_object_set(reading, "cell", doc_get(trial->record, "cell"));
	json_object_set(reading, "trial", doc_get(trial->record, "trial"));
	json_object_set(reading, "sitting", doc_get(trial->record, "sitting"));
	doc_set_text(reading, "phase", "%s", phase_name(trial));
	workload_progress_to_json(trial->worker->progress, doc_object(reading, "work"));
	if (trial->is_foreign && !trial->is_probe)
		doc_set_count(doc_get(reading, "work"), "foreign", 1);
	keep_if_fullest(trial, reading);
	steering_read(&trial->steering, reading);
	background_read(&trial->run->background, reading);
	sampler_keep(&trial->run->sampler, reading);
	trial->next_sample_ns = clock_now_ns() + trial->options->interval_ns;
	return reading;
}

static void note_traffic(struct trial_run *trial, const json_t *reading)
{
	double moved = metric_between("migrate_bytes", trial->run->manifest,
	                              doc_get(trial->record, "readings.start"), reading);
	double swapped = metric_between("swapped_bytes", trial->run->manifest, reading, reading);
	double refilled = doc_number(reading, "vmstat.pswpin") +
	                  (double)doc_count(reading, "work.store_read_bytes") / (double)page_size();

	if (doc_get(reading, "work.store_log_bytes"))
		swapped += trial->bytes - (double)trial->run->sampler.target.bytes;
	traffic_add(&trial->traffic, (struct traffic_point){ doc_number(reading, "work.steps"),
	                                                     doc_number(reading, "work.lookups"),
	                                                     refilled, moved / (double)page_size(),
	                                                     doc_number(reading, "time_ns") / 1e9,
	                                                     swapped / (double)page_size() });
}

static void read_edge(struct trial_run *trial, const char *name, enum moment moment)
{
	json_t *reading = read_all(trial, moment);

	doc_set_count(doc_object(reading, "work"), "run_ns", trial->run_ns);
	json_object_set_new(doc_object(trial->record, "readings"), name, reading);
	note_traffic(trial, reading);
}

/* The NUMA scanner takes some seconds to come round, and until then promotion looks finished. */
static bool awaits_promotion(const struct trial_run *trial, const json_t *reading)
{
	return policy_promotes(trial->steering.policy) &&
	       metric_between("resident_slow_bytes", trial->run->manifest, reading, reading) > 0 &&
	       clock_now_ns() - trial->phase_start_ns < PROMOTION_WAIT_NS;
}

static void take_sample(struct trial_run *trial)
{
	auto_json json_t *reading = read_all(trial, MOMENT_SAMPLE);

	note_traffic(trial, reading);
	if (trial->phase == PHASE_WARMUP && trial->options->warmup_ns == OPTION_AUTO &&
	    settle_reached(&trial->traffic) && !awaits_promotion(trial, reading)) {
		trial->settled = true;
		trial->worker->progress->stop = true;
	}
}

static void show_progress(const struct trial_run *trial, uint64_t now_ns)
{
	const struct run_section *options = trial->options;
	const struct workload_progress *progress = trial->worker->progress;
	double elapsed_ns = (double)(now_ns - trial->phase_start_ns),
	       steps = (double)(progress->steps - trial->phase_first_step);
	double window_ns = options->duration_ns ? (double)options->duration_ns
	                                        : (double)options->steps * elapsed_ns / steps;
	double fraction = (double)progress->swept_bytes / trial->bytes, left_ns;

	if (trial->phase == PHASE_WARMUP || trial->phase == PHASE_MEASURE)
		fraction = trial->extent.ns ? elapsed_ns / (double)trial->extent.ns
		                            : steps / (double)trial->extent.steps;
	left_ns = fmax(elapsed_ns / fraction - elapsed_ns, 0);
	if (trial->phase == PHASE_WARMUP && options->warmup_ns == OPTION_AUTO) {
		fraction = NAN;
		left_ns = fmin(left_ns, elapsed_ns / 2);
	}
	/* The checksum reads what the fill wrote, and takes about as long. */
	left_ns += trial->phase == PHASE_FILL       ? NAN
	           : trial->phase == PHASE_CHECKSUM ? 0
	                                            : (double)trial->fill_ns;
	left_ns += trial->phase == PHASE_WARMUP ? window_ns : 0;
	progress_update(&trial->run->progress, phase_name(trial),
	                trial->is_foreign ? NAN : fraction,
	                isfinite(left_ns) && !trial->is_foreign ? left_ns : NAN);
}

static void enter_phase(struct trial_run *trial, enum phase phase, struct extent extent)
{
	trial->phase = phase;
	trial->extent = extent;
	trial->phase_first_step = trial->worker->progress->steps;
	trial->traffic = (struct traffic){ 0 };
	trial->worker->progress->stop = false;
}

/* Such a trial is lost already. To go on would thrash the machine's own swap, or fill its zram. */
static int check_spill(const struct trial_run *trial, struct error *err)
{
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };
	const char *own = trial->run->swap_path;

	if (!own || trial->phase == PHASE_CHECKSUM || swap_areas_read("", &areas, err) < 0 ||
	    validity_check_spill(doc_get(trial->record, "readings.start"),
	                         (double)swap_areas_used_elsewhere(&areas, own), err) == 0)
		return 0;
	return err->code = PHASES_INVALID;
}

static int receive(struct trial_run *trial, json_t **reply, struct error *err)
{
	bool was_away =
		clock_now_ns() > trial->worker->progress->watched_ns + WORKLOAD_UNWATCHED_MAX_NS;
	int result = worker_receive(trial->worker, trial->run->sampler.target.cgroup, reply, err);

	/* A worker that gave up on us has not failed, so --resume is to repeat its trial. */
	if (result < 0 && was_away)
		doc_set_text(trial->record, "stopped_by", "supervisor");
	return result;
}

/* Sends an order, and samples and keeps watch until it is answered. */
static int await(struct trial_run *trial, const json_t *order, json_t **reply, struct error *err)
{
	struct pollfd channel = { trial->worker->channel, POLLIN, 0 };

	trial->worker->progress->watched_ns = trial->phase_start_ns = clock_now_ns();
	guard_watch(&trial->run->guard, trial->worker, phase_name(trial));
	/* If the worker is dead this fails, and the reply says why. */
	channel_send(channel.fd, order, err);
	for (;;) {
		uint64_t now_ns = clock_now_ns(), wake_ns = now_ns + TICK_NS;

		if (trial->run->guard.outlasts_signal && signals_caught())
			trial->worker->progress->stop = true;
		TRY(guard_check(&trial->run->guard, err));
		TRY(check_spill(trial, err));
		TRY(background_check(&trial->run->background, err));
		trial->worker->progress->watched_ns = now_ns;
		sampler_tick(&trial->run->sampler);
		if (trial->phase == PHASE_WARMUP || trial->phase == PHASE_MEASURE)
			TRY(steering_tick(&trial->steering, err));
		if (now_ns >= trial->next_sample_ns && trial->phase != PHASE_CHECKSUM) {
			TRY(steering_refresh(&trial->steering, err));
			take_sample(trial);
		}
		show_progress(trial, now_ns);

		if (trial->phase != PHASE_CHECKSUM)
			wake_ns = MIN(wake_ns, trial->next_sample_ns);
		if (poll(&channel, 1, (int)divide_up(wake_ns - now_ns, NS_PER_MS)) > 0)
			return receive(trial, reply, err);
	}
}

static int run_steps(struct trial_run *trial, json_t **reply, struct error *err)
{
	auto_json json_t *order = json_pack("{ss}", "do", "run");

	doc_set_count(order, trial->extent.ns ? "ns" : "steps",
	              trial->extent.ns ?: trial->extent.steps);
	TRY(await(trial, order, reply, err));
	trial->run_ns += doc_count(*reply, "run_ns");
	return 0;
}

static int fill(struct trial_run *trial, const json_t *job, struct error *err)
{
	auto_json json_t *facts = NULL;

	read_edge(trial, "start", MOMENT_BEGIN);
	TRY(await(trial, job, &facts, err));
	trial->fill_ns = clock_now_ns() - trial->phase_start_ns;
	trial->run->sampler.target.address = doc_count(facts, "address");
	trial->run->sampler.target.bytes = doc_count(facts, "bytes");
	json_object_del(facts, "address");
	doc_set_count(facts, "fill_ns", trial->fill_ns);
	json_object_set(trial->record, "worker", facts);
	return 0;
}

static int warm_up(struct trial_run *trial, struct error *err)
{
	const struct run_section *options = trial->options;
	bool automatic = options->warmup_ns == OPTION_AUTO;
	json_t *warmup = doc_object(trial->record, "warmup");
	auto_json json_t *reply = NULL;

	enter_phase(trial, PHASE_WARMUP,
	            (struct extent){ options->warmup_steps,
	                             automatic ? options->warmup_max_ns : options->warmup_ns });
	take_sample(trial);
	TRY(run_steps(trial, &reply, err));
	doc_set_count(warmup, "steps", trial->worker->progress->steps);
	doc_set_count(warmup, "ns", trial->run_ns);
	json_object_set_new(warmup, "settled",
	                    automatic ? json_boolean(trial->settled) : json_null());
	return 0;
}

/* An observed job does not pause, so there is no quiet to wait for. */
static int mark_edge(struct trial_run *trial, const char *name, enum moment moment,
                     struct error *err)
{
	background_pause(&trial->run->background, true);
	if (!trial->run->plan->observes)
		TRY(quiet_await(trial->run, err));
	TRY(steering_refresh(&trial->steering, err));
	read_edge(trial, name, moment);
	background_pause(&trial->run->background, false);
	return 0;
}

static int measure(struct trial_run *trial, struct error *err)
{
	auto_json json_t *reply = NULL;

	TRY(warm_up(trial, err));
	enter_phase(trial, PHASE_MEASURE,
	            (struct extent){ trial->options->steps, trial->options->duration_ns });
	TRY(mark_edge(trial, "begin", MOMENT_BEGIN, err));
	TRY(run_steps(trial, &reply, err));
	TRY(mark_edge(trial, "end", MOMENT_END, err));
	doc_set_flag(trial->record, "drifted", settle_drifted(&trial->traffic));
	json_object_del(reply, "run_ns");
	json_object_update(trial->record, reply);
	return 0;
}

/* What a program never told is missing, not zero; and one that has exited has no pages. */
static void withdraw_unknowns(struct trial_run *trial, json_t *reply)
{
	json_t *end = doc_get(trial->record, "readings.end"), *why;
	const char *count;

	json_object_foreach(doc_get(reply, "unreported"), count, why) {
		json_object_del(doc_get(end, "work"), count);
		json_object_set(doc_object(doc_get(end, "work"), "why"), count, why);
	}
	if (doc_flag(reply, "exited") && json_object_del(end, "residency") == 0)
		doc_set_text(doc_object(trial->record, "unavailable"), "residency",
		             "the program had exited by the end of the window");
}

/* The window is a foreign program's whole life, unless it marks a beginning or an end. */
static int follow(struct trial_run *trial, struct error *err)
{
	auto_json json_t *order = json_pack("{ss}", "do", "follow");
	auto_json json_t *reply = NULL;

	enter_phase(trial, PHASE_MEASURE, (struct extent){ 0 });
	do {
		json_decref(TAKE(reply));
		TRY(mark_edge(trial, "begin", MOMENT_BEGIN, err));
		TRY(await(trial, order, &reply, err));
		trial->run_ns += doc_count(reply, "run_ns");
	} while (doc_flag(reply, "begins"));
	TRY(mark_edge(trial, "end", MOMENT_END, err));
	withdraw_unknowns(trial, reply);
	json_object_set(trial->record, "step_histogram", doc_get(reply, "step_histogram"));
	if (doc_get(reply, "probe"))
		json_object_set(trial->record, "probe", doc_get(reply, "probe"));
	return 0;
}

/* The kernel may have let it have more than its tiers, and a bound must allow for that. */
static double memory_had_bytes(const struct trial_run *trial, const struct plan_cell *cell)
{
	static const char *const edges[] = { "readings.begin", "readings.end" };
	double bytes = (double)plan_cell_memory_bytes(cell);

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		const json_t *edge = doc_get(trial->record, edges[i]);

		bytes = fmax(bytes, doc_number(edge, "residency.bytes") -
		                            metric_between("swapped_bytes", trial->run->manifest,
		                                           edge, edge));
	}
	return bytes + (double)cell->cell->tiers.accelerator_bytes;
}

static void ask_for_floor(const struct trial_run *trial, json_t *order)
{
	const struct plan_cell *cell = &trial->run->plan->cells[doc_count(trial->record, "cell")];
	int choice = trial->options->floor;

	if (!cell->cell->type->has_rows || choice == FLOOR_NO ||
	    (choice == FLOOR_AUTO && trial->bytes <= (double)plan_cell_memory_bytes(cell)))
		return;
	doc_set_count(doc_object(order, "floor"), "first_step",
	              doc_count(trial->record, "readings.begin.work.steps"));
	doc_set_count(doc_object(order, "floor"), "memory_bytes",
	              (uint64_t)memory_had_bytes(trial, cell));
	doc_set_count(doc_object(order, "floor"), "exact_lookups",
	              trial->options->floor_exact_lookups);
}

static int checksum(struct trial_run *trial, struct error *err)
{
	auto_json json_t *order = json_pack("{ss}", "do", "finish");
	auto_json json_t *facts = NULL;

	ask_for_floor(trial, order);
	enter_phase(trial, PHASE_CHECKSUM, (struct extent){ 0 });
	TRY(await(trial, order, &facts, err));
	json_object_update_recursive(doc_object(trial->record, "worker"), facts);
	return 0;
}

int phases_run(struct run *run, struct worker_process *worker, const json_t *job, json_t *record,
               struct error *err)
{
	const struct cell *cell = &run->plan->profile->cells[doc_count(record, "cell")];
	const struct run_section timing =
		plan_cell_timing(run->plan, &run->plan->cells[doc_count(record, "cell")]);
	struct trial_run trial = { run,
		                   &timing,
		                   worker,
		                   record,
		                   .bytes = doc_number(job, "workload.bytes"),
		                   .is_foreign = cell->type->is_foreign,
		                   .is_probe = cell->type->is_probe };
	int result;

	steering_open(
		&trial.steering, &cell->policy,
		(struct mechanism_target){ &run->plan->cells[doc_count(record, "cell")].mechanisms,
	                                   run->plan->nodes.of, run->sampler.target.cgroup,
	                                   run->storage, &run->journal, worker->progress });
	result = fill(&trial, job, err)
	                 ?: trial.is_foreign ? follow(&trial, err)
	                                     : measure(&trial, err);
	steering_stop(&trial.steering);
	return result ?: checksum(&trial, err);
}
