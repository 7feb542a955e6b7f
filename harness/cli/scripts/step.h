/*
 * Runs the programs, and the functions of steps.sh, that a script is made of. They keep our
 * terminal, so that ssh or sudo can ask for a password; spawn_program() would cut them off from it.
 * A status is as a shell gives it: 127 if the program did not start, or 128 plus a fatal signal.
 */
#pragma once

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"

/* The first words of a command that calls a function of steps.sh, with the rest as arguments. */
#define STEP(name)                                                                                 \
	"/bin/sh", "-c", embedded_text("harness/cli/scripts/steps.sh"),                            \
		program_invocation_short_name, (name)
/* Two words, or none if the value is NULL. */
#define IF_GIVEN(flag, value) (value) ? (flag) : NULL, (value)

/* Runs a command to its end, and evaluates to its status. Words that are NULL are left out. */
#define RUN(...) step_run(NULL, TEXTS(__VA_ARGS__))
/* The same, and sets `*printed` to its output, trimmed. The caller frees it. */
#define RUN_READING(printed, ...) step_run(printed, TEXTS(__VA_ARGS__))
int step_run(char **printed, const char *const *texts, size_t count);

/*
 * Runs a long command, whose messages are both shown and written to `log`. A signal to stop is
 * passed on, and shows in signals_caught(); the command is waited for, as it puts the machine back.
 */
int step_run_logged(const struct words *argv, const char *log);

/* Starts a command, with `fd` as its `stream` unless that is -1. Returns its pid, or -1. */
pid_t step_start(const struct words *argv, int fd, int stream);
