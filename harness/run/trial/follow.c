#include "run/trial/follow.h"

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
		trial_note_unavailable(
			trial, "residency",
			"the program had exited by the end of the measurement window");
}

/* A server must be up to be filled. Any other program starts only when its setup is over. */
static int set_up(struct phases *self, struct error *err)
{
	CLEANUP(window_reply_free) struct window_reply reply = { 0 };
	const bool has_server = self->clients.spec.load;

	phase_enter(self, PHASE_WARMUP, (struct order){ has_server ? ORDER_FOLLOW : ORDER_WAIT });
	TRY(clients_start_setup(&self->clients, err));
	do
		TRY(phase_await_window(self, &reply, err));
	while (reply.begins);
	if (!self->clients.which)
		return 0;
	(void)fail_host(err, "the command ended while its setup was still running");
	return with_remedy(err, "when workload.load is set, workload.command is a server and must "
	                        "stay in the foreground");
}

/* The window is the program's whole life or its load's, unless it marks a beginning or an end. */
int follow_program(struct phases *self, struct error *err)
{
	CLEANUP(window_reply_free) struct window_reply reply = { 0 };

	if (self->clients.spec.setup)
		TRY(set_up(self, err));
	phase_enter(self, PHASE_MEASURE, (struct order){ ORDER_FOLLOW });
	TRY(phase_mark_edge(self, MOMENT_BEGIN, err));
	if (self->clients.spec.load)
		TRY(clients_start_load(&self->clients, err));
	TRY(phase_await_window(self, &reply, err));
	while (reply.begins) {
		TRY(phase_mark_edge(self, MOMENT_BEGIN, err));
		TRY(phase_await_window(self, &reply, err));
	}
	clients_stop(&self->clients);
	TRY(phase_mark_edge(self, MOMENT_END, err));
	withdraw_unknowns(self->trial, &reply);
	phase_keep_window(&self->trial->window, &reply);
	return 0;
}
