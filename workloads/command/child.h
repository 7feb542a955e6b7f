/* The user's program as a child of the worker, and the socket that it may talk on. */
#pragma once

#include <sys/types.h>

#include "model/workload_engine.h"
#include "workloads/command/protocol.h"

struct child {
	struct workload_progress *progress;
	struct command_spec spec;
	struct launched shell; /* its pid is 0 once it has exited */
	int status;
	int socket, exit_fd;
	uint64_t deadline_ns, rested_ns;
	const char *output_path;
	char unread[4 * PROTOCOL_LINE_MAX];
	size_t unread_bytes;
	size_t left_running;           /* when it exited; they were killed */
	bool is_terminated, is_ending; /* it has been sent SIGTERM; and some of it is still alive */
	bool ran_on;                   /* past a mark, without waiting for the answer */
};

/* Call child_close() even after a failure. */
int child_start(struct child *child, const struct worker *worker, struct error *err);
/*
 * Returns 1 for a message, or 0 once it has exited well and all that it said has been read.
 * While it is silent there is a blank message ten times a second. Meanwhile this applies the
 * timeout and, if asked, backpressure.
 */
int child_listen(struct child *child, bool throttles, struct message *message, struct error *err);
/* Lets it go on after "begin" or "end". */
void child_answer(struct child *child);
/* Asks a server to exit. It is killed if it takes long, and however it ends is no error. */
void child_terminate(struct child *child);
/* Kills whatever is left of it. */
void child_close(struct child *child);
