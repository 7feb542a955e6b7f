/* tierbench-worker: runs one trial, on the supervisor's orders. See model/channel.h. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "model/channel.h"
#include "workloads/engines.h"
#include "workloads/team.h"
#include "workloads/timer.h"

#define REST_MIN_NS 1e6
#define NAP_MAX_NS (100 * NS_PER_MS)

static const struct workload_engine *const engines[] = { &embedding_engine,      &command_engine,
	                                                 &observed_engine,       &ledger_engine,
	                                                 &latency_engine,        &bandwidth_engine,
	                                                 &loaded_latency_engine, &migration_engine,
	                                                 &integrity_engine,      &fio_engine };

struct worker {
	const struct workload_engine *engine;
	void *state;
	struct workload_progress *progress;
	double period_ns; /* between the intended starts of steps; NAN without a rate */
	double rest_owed_ns;
};

static int prepare(struct worker *worker, const json_t *job, json_t *reply, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		if (text_equal(engines[i]->type->name, doc_text(job, "workload.type")))
			worker->engine = engines[i];
	if (!worker->engine || !text_equal(doc_text(job, "version"), TIERBENCH_VERSION)) {
		(void)fail_host(err, "tierbench-worker is not from the same build as tierbench");
		return with_remedy(err, "rebuild both with make");
	}
	worker->period_ns = 1e9 / doc_number(job, "workload.rate");
	/* The kernel would otherwise round each wake-up to 50 µs later. */
	if (!isnan(worker->period_ns) || doc_get(job, "workload.compute_ns"))
		prctl(PR_SET_TIMERSLACK, 1);
	if (!worker->engine->type->is_foreign) {
		TRY(team_pin(doc_get(job, "cpus"), err));
		doc_set_count(reply, "timer_ns", timer_cost_ns());
	}
	return worker->engine->prepare(&worker->state, job, worker->progress, reply, err);
}

/* False if the order ends first. */
static bool wait_until(struct worker *worker, uint64_t due_ns, uint64_t end_ns, uint64_t *now_ns)
{
	while ((*now_ns = clock_now_ns()) < MIN(due_ns, end_ns) && !worker->progress->stop) {
		clock_sleep_ns(MIN(MIN(due_ns, end_ns) - *now_ns, NAP_MAX_NS));
		worker->progress->pulses++;
	}
	return due_ns < end_ns && !worker->progress->stop;
}

/* When a step is to start, at a fixed rate. */
static uint64_t due_at(const struct worker *worker, uint64_t start_ns, uint64_t step)
{
	return start_ns + (uint64_t)fmin((double)step * worker->period_ns, 0x1p62);
}

/* Backpressure. A sleep is not exact, so what is owed carries over, and short ones are saved up. */
static void rest(struct worker *worker, uint64_t worked_ns, uint64_t end_ns, uint64_t *now_ns)
{
	double share = worker->progress->pause_share;
	uint64_t before_ns = *now_ns;

	worker->rest_owed_ns += (double)worked_ns * share / (1 - share);
	if (worker->rest_owed_ns < REST_MIN_NS)
		return;
	wait_until(worker, before_ns + (uint64_t)worker->rest_owed_ns, end_ns, now_ns);
	worker->rest_owed_ns -= (double)(*now_ns - before_ns);
	worker->progress->paused_ns += *now_ns - before_ns;
}

static int run(struct worker *worker, const json_t *order, json_t *reply, struct error *err)
{
	auto_free struct histogram *step_ns = xcalloc(1, sizeof(*step_ns));
	auto_free struct histogram *access_ns = xcalloc(1, sizeof(*access_ns));
	uint64_t limit = doc_count(order, "ns") ? UINT64_MAX : doc_count(order, "steps");
	uint64_t start_ns = clock_now_ns(), now_ns = start_ns;
	uint64_t end_ns = doc_count(order, "ns") ? start_ns + doc_count(order, "ns") : UINT64_MAX;
	bool is_paced = !isnan(worker->period_ns);

	while (step_ns->count < limit && now_ns < end_ns && !worker->progress->stop) {
		/* From its intended start, a step that queued behind a slow one is slow too. */
		uint64_t before_ns = is_paced ? due_at(worker, start_ns, step_ns->count) : now_ns,
			 began_ns;

		if (is_paced && !wait_until(worker, before_ns, end_ns, &now_ns))
			break;
		TRY(workload_check_watched(worker->progress, now_ns, err));
		began_ns = now_ns;
		TRY(worker->engine->step(worker->state, worker->progress->steps, err));
		worker->progress->steps++;
		now_ns = clock_now_ns();
		histogram_add(step_ns, now_ns - before_ns, 1);
		rest(worker, now_ns - began_ns, end_ns, &now_ns);
	}
	if (is_paced) {
		uint64_t next_ns = due_at(worker, start_ns, step_ns->count);

		doc_set_count(reply, "behind_ns", now_ns - MIN(now_ns, next_ns));
		/* The last step has its whole period too, or the rate would come out high. */
		wait_until(worker, next_ns, end_ns, &now_ns);
	}
	if (worker->engine->drain)
		worker->engine->drain(worker->state, access_ns, reply);
	doc_set_count(reply, "run_ns", now_ns - start_ns);
	json_object_set_new(reply, "step_histogram", histogram_to_json(step_ns));
	json_object_set_new(reply, "access_histogram", histogram_to_json(access_ns));
	return 0;
}

/* Returns 1 when the trial is over. */
static int obey(struct worker *worker, const json_t *order, json_t *reply, struct error *err)
{
	if (!worker->engine)
		return prepare(worker, order, reply, err);
	if (text_equal(doc_text(order, "do"), "run"))
		return run(worker, order, reply, err);
	if (text_equal(doc_text(order, "do"), "follow"))
		return worker->engine->follow(worker->state, reply, err);
	worker->progress->swept_bytes = 0;
	TRY(worker->engine->finish(worker->state, order, reply, err));
	return 1;
}

/* For the signal handler. */
static struct workload_progress *shared;

/* The signal still kills the worker; the supervisor then knows that it was poison, and where. */
static void on_bus_error(int number, siginfo_t *info, UNUSED void *context)
{
	if (info->si_code == BUS_MCEERR_AR || info->si_code == BUS_MCEERR_AO)
		shared->poisoned_address = (uintptr_t)info->si_addr;
	signal(number, SIG_DFL);
	raise(number);
}

static int serve(struct worker *worker)
{
	struct error err;
	int result = 0;

	while (result == 0) {
		auto_json json_t *order = NULL;
		auto_json json_t *reply = json_object();

		TRY(channel_receive(CHANNEL_FD, &order, &err));
		result = obey(worker, order, reply, &err);
		if (result < 0) {
			auto_free char *line = error_line(&err);

			doc_set_text(reply, "error", "%s", line);
			doc_set_count(reply, "status", err.status);
		}
		if (result > 0)
			worker->state = NULL;
		TRY(channel_send(CHANNEL_FD, reply, &err));
	}
	return result;
}

int main(void)
{
	struct worker worker = { 0 };

	worker.progress = mmap(NULL, sizeof(*worker.progress), PROT_READ | PROT_WRITE, MAP_SHARED,
	                       CHANNEL_PROGRESS_FD, 0);
	if (worker.progress == MAP_FAILED) {
		fputs("tierbench-worker is started by 'tierbench run', not by hand\n", stderr);
		return STATUS_BAD_INPUT;
	}
	/* Where allowed, so that reclaim does not evict the code and stall a step on reading it. */
	mlockall(MCL_CURRENT);
	shared = worker.progress;
	sigaction(SIGBUS,
	          &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
	          NULL);
	if (serve(&worker) > 0)
		return STATUS_OK;
	if (worker.state && worker.engine->abandon)
		worker.engine->abandon(worker.state);
	/* A failed engine's threads may still be running, so no exit handler does. */
	_exit(STATUS_CANNOT_RUN);
}
