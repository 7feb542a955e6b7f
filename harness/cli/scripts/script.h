/* What nightly, bisect and fleet share. Each drives other commands of tierbench as its children. */
#pragma once

#include <err.h>

#include "cli/cli.h"
#include "cli/scripts/step.h"
#include "sys/process/spawn.h"

#define SCRIPT_TRIALS "run.trials=10"
#define AS_FOR_COMPARE "Passed on to 'tierbench compare'; see its help"
/* Prints a message, and evaluates to the status. */
#define CONCLUDE(status, ...) (warnx(__VA_ARGS__), (status))

/* A script's command line is [OPTION...] OPERAND... PROFILE [RUN-OPTION...]. */
struct script {
	char *program;         /* the tierbench to drive: $TIERBENCH, or this one */
	struct words operands; /* all words after the options */
	const char *profile;
	struct words run_options; /* the end of `operands`, not a copy */
};

/* `before_profile` is the number of operands there. Call script_free() even after a failure. */
int script_parse(struct script *script, const struct command *command, char **argv,
                 const struct flag *flags, size_t before_profile, struct error *err);
void script_free(struct script *script);
/* Reads a time such as 90s, 30m, 2h or 7d. Unlike a profile's, it needs its unit. */
int script_parse_time(const char *flag, const char *text, long *seconds, struct error *err);

/* Whether a result folder has a summary.json with something in it. */
bool script_has_summary(const char *folder);
/* Whether a command did its work, whatever it found. */
bool script_has_answered(int child_status);
/*
 * The graver of the two: corruption, then bad input, then not having run, then a failed check. A
 * child whose status is none of ours, as after a crash, has not run.
 */
enum exit_status script_worst(enum exit_status so_far, int child_status);

/*
 * Writes the job for a run on another machine, where the shell text `program` starts tierbench.
 * `options` go before the user's own. `like` is a result whose summaries go along, or NULL.
 */
int script_pack_job(const struct script *script, const char *archive, const char *program,
                    const char *like, const struct words *options, struct error *err);
/* The exit status that came back with such a run's folder, or else STATUS_CANNOT_RUN. */
enum exit_status script_take_status(const char *folder);
