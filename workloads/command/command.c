/* Runs the user's program, and turns what it says into a window, steps and counts. */
#include <sys/stat.h>

#include "workloads/command/child.h"
#include "workloads/command/figures.h"
#include "workloads/command/working_set.h"

struct command_run {
	struct child child;
	struct working_set working_set;
	bool has_begun, has_ended; /* by a mark */
	bool owes_answer;          /* to that mark */
	size_t follows;
	off_t output_offset; /* where what the setup printed ends */
};

/* It starts only at the first order, so that the window's first reading comes before it. */
static int prepare(UNUSED void *state, struct worker *worker, UNUSED struct error *err)
{
	worker->facts.output = xstrdup(text_last_part(worker->job.output));
	worker->facts.app = json_object();
	return 0;
}

static int fail_mark(const struct message *message, const char *when, struct error *err)
{
	(void)fail_host(err, "the command sent '%s' %s",
	                message->kind == MESSAGE_BEGIN ? "begin" : "end", when);
	return with_remedy(err,
	                   "send 'begin' once and then 'end' once, to mark one measurement window");
}

static void count_step(struct workload_progress *progress, const struct message *step,
                       struct histogram *step_ns, bool *reported)
{
	progress->steps++;
	progress->app_write_bytes += step->values[STEP_WRITE_BYTES];
	progress->lookups += step->values[STEP_LOOKUPS];
	histogram_add(step_ns, step->values[STEP_NS], step->has[STEP_NS]);
	for (size_t f = 0; f < STEP_FIELDS; f++)
		reported[f] |= step->has[f];
}

static json_t *list_unreported(const bool *reported)
{
	static const char *const counts[STEP_FIELDS][3] = {
		{ "step_times", "step times", "ns" },
		{ "app_write_bytes", "logical writes", "write_bytes" },
		{ "lookups", "lookups", "lookups" },
	};
	json_t *unreported = json_object();

	for (size_t f = 0; f < STEP_FIELDS; f++)
		if (!reported[f])
			doc_set_text(unreported, counts[f][0],
			             "the command reported no %s; have it write 'step %s=N' to "
			             "$TIERBENCH_FD",
			             counts[f][1], counts[f][2]);
	doc_set_text(unreported, "accesses",
	             "the individual memory accesses of a command cannot be timed");
	doc_set_text(unreported, "ingest_bytes",
	             "a command's input cannot be distinguished from its other reads");
	return unreported;
}

/* Unless it is a server that is being set up, the setup is over by now. */
static int resume(struct command_run *self, struct worker *worker, struct error *err)
{
	const bool sets_up_server = doc_get(worker->job.workload.whole, "data.setup") &&
	                            doc_get(worker->job.workload.whole, "data.load");
	struct stat output;

	if (!self->owes_answer && self->follows++ == sets_up_server &&
	    stat(worker->job.output, &output) == 0)
		self->output_offset = output.st_size;
	if (self->owes_answer)
		child_answer(&self->child);
	else if (!self->child.progress)
		TRY(child_start(&self->child, worker, err));
	self->owes_answer = false;
	working_set_start(&self->working_set, worker);
	return 0;
}

static bool is_mark(const struct message *message)
{
	return message->kind == MESSAGE_BEGIN || message->kind == MESSAGE_END;
}

static int follow(void *state, struct worker *worker, struct window_reply *reply, struct error *err)
{
	struct command_run *self = state;
	auto_free struct histogram *step_ns = xcalloc(1, sizeof(*step_ns));
	uint64_t start_ns = clock_now_ns();
	bool reported[STEP_FIELDS] = { 0 };
	struct message message = { MESSAGE_BLANK };
	int heard = 1;

	TRY(resume(self, worker, err));
	while (!worker->progress->stop &&
	       (heard = child_listen(&self->child, true, &message, err)) > 0 &&
	       !is_mark(&message)) {
		if (message.kind == MESSAGE_STEP)
			count_step(worker->progress, &message, step_ns, reported);
		if (message.kind == MESSAGE_METRIC)
			TRY(figures_take(worker->facts.app, message.pairs, err));
		working_set_tick(&self->working_set);
	}
	TRY(heard);
	self->owes_answer = heard && is_mark(&message);
	reply->run_ns = clock_now_ns() - start_ns;
	if (heard && message.kind == MESSAGE_BEGIN) {
		if (self->has_begun)
			return fail_mark(&message, "twice", err);
		reply->begins = self->has_begun = true;
		return 0;
	}
	self->has_ended = self->owes_answer;
	reply->exited = !self->child.shell.pid;
	reply->step_histogram = histogram_to_json(step_ns);
	reply->unreported = list_unreported(reported);
	working_set_conclude(&self->working_set);
	return 0;
}

static void abandon(void *state)
{
	struct command_run *self = state;

	child_close(&self->child);
}

/* A setup and a load have no window of their own to mark, and no steps. */
static int take_said(json_t *figures, const char *said, struct error *err)
{
	auto_free char *copy = xstrdup(said ?: "");
	struct message message;

	for_each_line(line, copy) {
		TRY(protocol_parse(line, &message, err));
		if (message.kind == MESSAGE_METRIC)
			TRY(figures_take(figures, message.pairs, err));
		else if (message.kind != MESSAGE_BLANK)
			return fail_host(err,
			                 "workload.setup and workload.load may write only metric "
			                 "lines to $TIERBENCH_FD, but one of them wrote '%.60s'",
			                 line);
	}
	return 0;
}

static int finish(void *state, struct worker *worker, const struct order *order, struct error *err)
{
	struct command_run *self = state;
	struct message message;
	int heard;

	if (self->has_ended)
		child_answer(&self->child);
	if (self->child.spec.load)
		child_terminate(&self->child);
	while ((heard = child_listen(&self->child, false, &message, err)) > 0) {
		if (is_mark(&message))
			return fail_mark(&message, "after its measurement window had ended", err);
		if (message.kind == MESSAGE_METRIC)
			TRY(figures_take(worker->facts.app, message.pairs, err));
	}
	TRY(heard);
	TRY(take_said(worker->facts.app, order->said, err));
	TRY(figures_search(worker->facts.app, &worker->job.app_metrics, worker->job.output,
	                   self->output_offset, &worker->progress->pulses, err));
	if (self->child.ran_on)
		worker_facts_flag(
			&worker->facts, "ran_on",
			"the command did not wait for tierbench's reply to 'begin' or 'end', so "
			"the counters cover a slightly different period than the command marked");
	if (self->child.left_running && !self->has_ended && !self->child.is_terminated)
		worker_facts_flag(&worker->facts, "left_running",
		                  "the command exited while its child processes were still "
		                  "running, so they were killed and their remaining work was not "
		                  "measured; end the command with 'wait'");
	abandon(self);
	return 0;
}

const struct workload_engine command_engine = { "command",        sizeof(struct command_run),
	                                        prepare,          .finish = finish,
	                                        .follow = follow, .abandon = abandon };
