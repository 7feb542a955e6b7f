/* The commands, and what they share. */
#pragma once

#include "lab/lab.h"

/* One flag. It sets just one target; if it is given twice, the last counts. */
struct flag {
	const char *name;
	const char *value_name; /* NULL for a switch, which takes no value */
	const char *help;
	char letter;
	bool *present;
	const char **value;
	struct words *values; /* for a flag that may be repeated */
	int *choice, chosen;  /* for switches that exclude each other: it stores its `chosen` */
};

struct command {
	const char *name, *usage;
	/* For --help. The summary is one line with no full stop; it also titles the manual page. */
	const char *summary, *description;
	const char *exit_statuses; /* may be NULL */
	const char *examples;      /* lines of shell, with comments */
	/* Returns an exit status, or a negative errno and `err`. argv[0] is the command's name. */
	int (*run)(const struct command *self, char **argv, struct error *err);
	int error_status; /* if not 0, the exit status of any error */
	char title[64];   /* how the user called it, such as "tierbench run"; main() fills it in */
};

extern const struct command doctor_command, run_command, observe_command, report_command,
	compare_command, trend_command, capacity_command, trace_command, list_command, lab_command,
	restore_command, nightly_command, bisect_command, fleet_command;

/* cli_parse() returns this after it has printed help. The command returns it too. */
#define CLI_DONE (-ECANCELED)

struct cli_request {
	const struct flag *flags; /* ended by a row without a name */
	struct words *operands;
	size_t operands_min, operands_max;
	struct lab *lab;      /* if not NULL, the --lab-... flags are taken too */
	bool *lab_flagged;    /* whether any was given */
	bool command_follows; /* flags end at the first operand */
};

/*
 * Flags and operands come in any order, until "--". A flag's name is written in full, and its value
 * is not empty.
 */
int cli_parse(const struct command *command, char **argv, const struct cli_request *request,
              struct error *err);

/* Prints the parts of --help. Completion and the manual pages depend on the layout. */
void help_print_command(const struct command *command, const struct flag *flags, size_t count);
void help_print_examples(FILE *out, const char *examples);

/* How the user wants a run's end to be reported. */
struct finish_options {
	bool redacts, is_verbose, is_strict;
};

#define STRICT_FLAG(target)                                                                        \
	{                                                                                          \
		"strict", NULL,                                                                    \
			"Exit 0 only if the card qualified or, for a profile without a [device] "  \
			"section, if every check was judged and no hardware failed. Exit 3 if "    \
			"there is no verdict",                                                     \
			.present = &(target)                                                       \
	}

/* Writes summary.json and report.html, prints the answer, and returns the exit status. */
int cli_finish_result(const char *folder, const struct finish_options *options, struct error *err);

/* $TIERBENCH_SSD, or NULL. */
const char *cli_default_ssd(void);
int cli_check_sysroot(const char *folder, struct error *err);
/* Undoes what a killed run left, and says so. Returns whether there was anything. */
int cli_recover(FILE *out, struct error *err);
