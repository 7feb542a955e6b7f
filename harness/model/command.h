/* A user's own program: its part of a workload's spec, and how any of its commands is started. */
#pragma once

#include <sys/types.h>

#include "base/schema.h"

/* The main command itself is in the common part of the spec. */
struct command_spec {
	char *setup, *load;       /* each may be NULL */
	struct words environment; /* NAME=VALUE */
	char *given_folder;       /* as the profile has it, or NULL */
	char *folder;
	char *user; /* or NULL */
	uint64_t timeout_ns;
};

extern const struct schema command_spec_schema;

#define COMMAND_SCRATCH_VARIABLE "TIERBENCH_SCRATCH"

/* What the commands of one trial share. */
struct command_site {
	const struct command_spec *spec;
	const char *output;  /* the file for all that they print */
	const char *scratch; /* their own folder, or NULL */
	uint64_t bytes;      /* workload.size, or 0 */
};

/* A command that has been started. It leads a process group. */
struct launched {
	pid_t pid;
	int lifeline; /* when this closes, as when its starter is killed, the kernel kills the group
	               */
};

/* Has /bin/sh run `text`, with `protocol_fd` as $TIERBENCH_FD. The caller closes the lifeline. */
int command_launch(const struct command_site *site, const char *text, int protocol_fd,
                   struct launched *launched, struct error *err);
/* The error for a command that went wrong, with the last line that was printed. */
int command_fail(const char *output, const char *which, const char *fate, struct error *err);
