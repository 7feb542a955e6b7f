/* Finds the command, runs it, and turns what it returns into an exit status. */
#include <err.h>
#include <locale.h>

#include "cli/cli.h"

/* A script that stands for one command, such as tierbench-nightly, gives its own name in this. */
#define SCRIPT_NAME_VARIABLE "TIERBENCH_SCRIPT"

static const struct command *const commands[] = {
	&doctor_command, &run_command,      &observe_command, &report_command,  &compare_command,
	&trend_command,  &capacity_command, &nightly_command, &bisect_command,  &fleet_command,
	&trace_command,  &list_command,     &lab_command,     &restore_command,
};

static void print_usage(FILE *out)
{
	fputs("Usage: tierbench COMMAND [ARGUMENT...]\n"
	      "Measures write amplification, TLB-flush share and tail latency under Linux memory "
	      "tiering.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->help);
	fputs("\nTry 'tierbench doctor', 'tierbench run quick', 'tierbench run meltdown --lab' or "
	      "'tierbench COMMAND --help'.\n",
	      out);
}

/* Returns an exit status, or a negative errno. `*command` becomes the one that was named. */
static int dispatch(char **argv, const char *script, struct command *command, struct error *err)
{
	auto_words struct words known = { 0 };

	if (!argv[0] || text_equal(argv[0], "--help") || text_equal(argv[0], "-h") ||
	    text_equal(argv[0], "help")) {
		print_usage(argv[0] ? stdout : stderr);
		return argv[0] ? STATUS_OK : STATUS_BAD_INPUT;
	}
	if (text_equal(argv[0], "--version")) {
		puts("tierbench " TIERBENCH_VERSION);
		return STATUS_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (text_equal(argv[0], commands[i]->name)) {
			*command = *commands[i];
			snprintf(command->title, sizeof(command->title),
			         script ? "%s" : "tierbench %s", script ?: command->name);
			return command->run(command, argv, err);
		}
		words_add(&known, "%s", commands[i]->name);
	}
	return fail_unknown(err, "command", argv[0], &known);
}

int main(int argc, char **argv)
{
	char *script = getenv(SCRIPT_NAME_VARIABLE);
	auto_free char *line = NULL;
	struct command command = { 0 };
	struct error err = { 0 };
	int result;

	/* warnx() puts this name before each message. Our children go by their own. */
	program_invocation_short_name = script ?: "tierbench";
	unsetenv(SCRIPT_NAME_VARIABLE);
	/* For the width of text only: numbers are read and written the same everywhere. */
	setlocale(LC_CTYPE, "");
	result = dispatch(argv + (argc > 0), script, &command, &err);
	if (result >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		result = fail_errno(&err, "cannot write the output");
	if (result >= 0 || result == CLI_DONE)
		return MAX(result, STATUS_OK);
	line = error_line(&err);
	warnx("%s", line);
	return command.error_status ?: (int)err.status;
}
