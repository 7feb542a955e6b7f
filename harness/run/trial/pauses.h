/* Notices when the worker or the supervisor was stopped in a window, as by SIGSTOP or Ctrl-Z. */
#pragma once

#include <signal.h>

#include "model/record/trial.h"

struct pauses {
	pid_t worker;
	bool is_worker_stopped;
	uint64_t noted_ns;
	sigset_t earlier_mask;
};

/* Between these two, SIGCONT is blocked. */
void pauses_watch(struct pauses *pauses, pid_t worker);
void pauses_unwatch(const struct pauses *pauses);
/* Adds any pause since the last call. The caller has just waited, until `due_ns` at the latest. */
void pauses_note(struct pauses *pauses, uint64_t due_ns, struct trial_window *window);
