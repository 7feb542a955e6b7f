/* tierbench-worker: runs one trial, on the supervisor's orders. See model/channel.h. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "model/channel.h"
#include "model/workload_engine.h"
#include "workloads/threads/team.h"
#include "workloads/threads/timer.h"
#include "workloads/types.h"

#define REST_MIN_NS 1e6
#define NAP_MAX_NS (100 * NS_PER_MS)

#define DECLARE_ENGINE(name) extern const struct workload_engine name##_engine;
#define ENGINE(name) &name##_engine,

WORKLOAD_LIST(DECLARE_ENGINE)
DECLARE_ENGINE(observed)

static const struct workload_engine *const engines[] = { &observed_engine, WORKLOAD_LIST(ENGINE) };

struct session {
	struct worker worker;
	struct workload_progress *progress;
	const struct workload_engine *engine;
	void *state;
	double period_ns; /* between the intended starts of steps; NAN without a rate */
	double rest_owed_ns;
};

static int prepare(struct session *self, const json_t *message, struct error *err)
{
	struct worker *worker = &self->worker;
	const struct workload_spec *spec = &worker->job.workload;

	worker->progress = self->progress;
	schema_read(&job_schema, message, &worker->job);
	schema_read(&worker_facts_schema, NULL, &worker->facts);
	for_each(engine, engines, ARRAY_SIZE(engines))
		if (text_equal((*engine)->name, spec->type ?: ""))
			self->engine = *engine;
	if (!self->engine || !text_equal(worker->job.version ?: "", TIERBENCH_VERSION)) {
		(void)fail_host(err, "tierbench-worker is not from the same build as tierbench");
		return with_remedy(err, "rebuild both with make, or reinstall tierbench");
	}
	self->period_ns = 1e9 / spec->rate;
	/* The kernel would otherwise round each wake-up to 50 µs later. */
	if (!isnan(spec->rate) || spec->compute_ns)
		prctl(PR_SET_TIMERSLACK, 1);
	if (self->engine->step) {
		TRY(team_pin(&worker->job, err));
		worker->facts.timer_ns = (double)timer_cost_ns();
	}
	self->state = xcalloc(1, self->engine->state_size ?: 1);
	return self->engine->prepare ? self->engine->prepare(self->state, worker, err) : 0;
}

/* False if the order ends first. */
static bool wait_until(struct session *self, uint64_t due_ns, uint64_t end_ns, uint64_t *now_ns)
{
	while ((*now_ns = clock_now_ns()) < MIN(due_ns, end_ns) && !self->progress->stop) {
		clock_sleep_ns(MIN(MIN(due_ns, end_ns) - *now_ns, NAP_MAX_NS));
		self->progress->pulses++;
	}
	return due_ns < end_ns && !self->progress->stop;
}

/* When the next step is due, on the workload's own clock; NAN if it runs as fast as it can. */
static double next_due_ns(const struct session *self)
{
	return self->engine->due_ns ? self->engine->due_ns(self->state)
	                            : (double)self->progress->steps * self->period_ns;
}

/* The same on the machine's clock, given where the two stood together. */
static uint64_t due_at(const struct session *self, uint64_t start_ns, double first_due_ns)
{
	return start_ns + (uint64_t)fmin(fmax(next_due_ns(self) - first_due_ns, 0), 0x1p62);
}

/* Backpressure. A sleep is not exact, so what is owed carries over, and short ones are saved up. */
static void rest(struct session *self, uint64_t worked_ns, uint64_t end_ns, uint64_t *now_ns)
{
	double share = self->progress->pause_share;
	uint64_t before_ns = *now_ns;

	self->rest_owed_ns += (double)worked_ns * share / (1 - share);
	if (self->rest_owed_ns < REST_MIN_NS)
		return;
	wait_until(self, before_ns + (uint64_t)self->rest_owed_ns, end_ns, now_ns);
	self->rest_owed_ns -= (double)(*now_ns - before_ns);
	self->progress->paused_ns += *now_ns - before_ns;
}

static int run(struct session *self, const struct order *order, struct window_reply *reply,
               struct error *err)
{
	auto_free struct histogram *step_ns = xcalloc(1, sizeof(*step_ns));
	auto_free struct histogram *access_ns = xcalloc(1, sizeof(*access_ns));
	uint64_t limit = order->ns ? UINT64_MAX : order->steps;
	uint64_t start_ns = clock_now_ns(), now_ns = start_ns;
	uint64_t end_ns = order->ns ? start_ns + order->ns : UINT64_MAX;
	const double first_due_ns = next_due_ns(self);
	const bool is_paced = !isnan(first_due_ns);

	while (step_ns->count < limit && now_ns < end_ns && !self->progress->stop) {
		/* From its intended start, a step that queued behind a slow one is slow too. */
		uint64_t before_ns = is_paced ? due_at(self, start_ns, first_due_ns) : now_ns,
			 began_ns;

		if (is_paced && !wait_until(self, before_ns, end_ns, &now_ns))
			break;
		TRY(workload_check_watched(self->progress, now_ns, err));
		began_ns = now_ns;
		TRY(self->engine->step(self->state, &self->worker, err));
		self->progress->steps++;
		now_ns = clock_now_ns();
		histogram_add(step_ns, now_ns - before_ns, 1);
		rest(self, now_ns - began_ns, end_ns, &now_ns);
	}
	if (is_paced) {
		uint64_t next_ns = due_at(self, start_ns, first_due_ns);

		reply->behind_ns = (double)(now_ns - MIN(now_ns, next_ns));
		/* The last step has its whole period too, or the rate would come out high. */
		wait_until(self, next_ns, end_ns, &now_ns);
	}
	if (self->engine->drain)
		self->engine->drain(self->state, access_ns, reply);
	reply->run_ns = now_ns - start_ns;
	reply->step_histogram = histogram_to_json(step_ns);
	reply->access_histogram = histogram_to_json(access_ns);
	return 0;
}

static int wait_for_stop(struct session *self, struct error *err)
{
	for (uint64_t now_ns = clock_now_ns();
	     wait_until(self, now_ns + NAP_MAX_NS, UINT64_MAX, &now_ns);)
		TRY(workload_check_watched(self->progress, now_ns, err));
	return 0;
}

static int run_window(struct session *self, const struct order *order, json_t **answer,
                      struct error *err)
{
	struct window_reply reply = { .behind_ns = NAN };
	int result = order->kind == ORDER_RUN ? run(self, order, &reply, err)
	             : order->kind == ORDER_WAIT
	                     ? wait_for_stop(self, err)
	                     : self->engine->follow(self->state, &self->worker, &reply, err);

	if (result == 0)
		*answer = schema_write(&window_reply_schema, &reply);
	schema_free(&window_reply_schema, &reply);
	return result;
}

static void order_free(struct order *order)
{
	schema_free(&order_schema, order);
}

/* Returns 1 when the trial is over. */
static int obey(struct session *self, const json_t *message, json_t **answer, struct error *err)
{
	CLEANUP(order_free) struct order order = { 0 };

	if (!self->engine) {
		TRY(prepare(self, message, err));
		*answer = schema_write(&worker_facts_schema, &self->worker.facts);
		return 0;
	}
	schema_read(&order_schema, message, &order);
	if (order.kind != ORDER_FINISH)
		return run_window(self, &order, answer, err);
	self->progress->swept_bytes = 0;
	if (self->engine->finish)
		TRY(self->engine->finish(self->state, &self->worker, &order, err));
	free(TAKE(self->state));
	/* The memory that was there is gone. */
	self->worker.facts.address = 0;
	*answer = schema_write(&worker_facts_schema, &self->worker.facts);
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

static int serve(struct session *self)
{
	struct error err;
	int result = 0;

	while (result == 0) {
		auto_json json_t *message = NULL;
		auto_json json_t *answer = NULL;

		TRY(channel_receive(CHANNEL_FD, &message, &err));
		result = obey(self, message, &answer, &err);
		if (result < 0) {
			auto_free char *line = error_line(&err);

			answer = json_object();
			doc_set_text(answer, "error", "%s", line);
			doc_set_count(answer, "status", err.status);
		}
		TRY(channel_send(CHANNEL_FD, answer, &err));
	}
	return result;
}

int main(void)
{
	struct session self = { 0 };

	self.progress = mmap(NULL, sizeof(*self.progress), PROT_READ | PROT_WRITE, MAP_SHARED,
	                     CHANNEL_PROGRESS_FD, 0);
	if (self.progress == MAP_FAILED) {
		fputs("tierbench-worker is started by 'tierbench run', not by hand\n", stderr);
		return STATUS_BAD_INPUT;
	}
	/* Where allowed, so that reclaim does not evict the code and stall a step on reading it. */
	mlockall(MCL_CURRENT);
	shared = self.progress;
	sigaction(SIGBUS,
	          &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
	          NULL);
	if (serve(&self) > 0) {
		job_free(&self.worker.job);
		schema_free(&worker_facts_schema, &self.worker.facts);
		return STATUS_OK;
	}
	if (self.state && self.engine->abandon)
		self.engine->abandon(self.state);
	/* A failed engine's threads may still be running, so no exit handler does. */
	_exit(STATUS_CANNOT_RUN);
}
