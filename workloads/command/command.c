/* Runs the user's program, and turns what it says into a window, steps and counts. */
#include "workloads/command/child.h"

struct command_run {
	struct child child;
	bool has_begun, has_ended; /* by a mark */
};

/* It starts only at the first order, so that the window's first reading comes before it. */
static int prepare(UNUSED void *state, struct worker *worker, UNUSED struct error *err)
{
	worker->facts.output = xstrdup(text_last_part(worker->job.output));
	return 0;
}

static int fail_mark(const struct message *message, const char *when, struct error *err)
{
	(void)fail_host(err, "the command said %s %s",
	                message->kind == MESSAGE_BEGIN ? "begin" : "end", when);
	return with_remedy(err, "mark one window");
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
	doc_set_text(unreported, "accesses", "a command's single accesses cannot be timed");
	doc_set_text(unreported, "ingest_bytes",
	             "a command's input cannot be told from its other reads");
	return unreported;
}

static int follow(void *state, struct worker *worker, struct window_reply *reply, struct error *err)
{
	struct command_run *self = state;
	auto_free struct histogram *step_ns = xcalloc(1, sizeof(*step_ns));
	uint64_t start_ns = clock_now_ns();
	bool reported[STEP_FIELDS] = { 0 };
	struct message message;
	int heard;

	if (self->has_begun)
		child_answer(&self->child);
	else
		TRY(child_start(&self->child, worker, err));
	while ((heard = child_listen(&self->child, true, &message, err)) > 0 &&
	       message.kind != MESSAGE_BEGIN && message.kind != MESSAGE_END)
		if (message.kind == MESSAGE_STEP)
			count_step(worker->progress, &message, step_ns, reported);
	TRY(heard);
	reply->run_ns = clock_now_ns() - start_ns;
	if (heard && message.kind == MESSAGE_BEGIN) {
		if (self->has_begun)
			return fail_mark(&message, "twice", err);
		reply->begins = self->has_begun = true;
		return 0;
	}
	self->has_ended = heard;
	reply->exited = !self->child.pid;
	reply->step_histogram = histogram_to_json(step_ns);
	reply->unreported = list_unreported(reported);
	return 0;
}

static void abandon(void *state)
{
	struct command_run *self = state;

	child_close(&self->child);
}

static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  struct error *err)
{
	struct command_run *self = state;
	struct message message;
	int heard;

	if (self->has_ended)
		child_answer(&self->child);
	while ((heard = child_listen(&self->child, false, &message, err)) > 0)
		if (message.kind == MESSAGE_BEGIN || message.kind == MESSAGE_END)
			return fail_mark(&message, "after its window had ended", err);
	TRY(heard);
	if (self->child.ran_on)
		worker_facts_flag(&worker->facts, "ran_on",
		                  "the command did not wait for the answer to begin or end, so the "
		                  "counters' window is not quite its own");
	if (self->child.left_running && !self->has_ended)
		worker_facts_flag(&worker->facts, "left_running",
		                  "the command exited while children of it still ran, so they were "
		                  "killed and their work is not in the window; end it with 'wait'");
	abandon(self);
	return 0;
}

const struct workload_engine command_engine = { "command",        sizeof(struct command_run),
	                                        prepare,          .finish = finish,
	                                        .follow = follow, .abandon = abandon };
