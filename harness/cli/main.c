/* Finds the command, runs it, and turns what it returns into an exit status. */
#include <err.h>
#include <locale.h>

#include "cli/cli.h"

/* A script that stands for one command, such as tierbench-nightly, gives its own name in this. */
#define SCRIPT_NAME_VARIABLE "TIERBENCH_SCRIPT"

/* In the order of --help. A heading starts a group. */
static const struct {
	const struct command *command;
	const char *heading;
} commands[] = {
	{ &doctor_command, "Get started" },
	{ &list_command },
	{ &run_command, "Measure" },
	{ &observe_command },
	{ &lab_command },
	{ &restore_command },
	{ &report_command, "Read results" },
	{ &compare_command },
	{ &trend_command },
	{ &capacity_command, "Plan a purchase or study a workload" },
	{ &trace_command },
	{ &nightly_command, "Automate" },
	{ &bisect_command },
	{ &fleet_command },
};

static void print_usage(FILE *out)
{
	fputs("Usage: tierbench COMMAND [ARGUMENT...]\n"
	      "Benchmark Linux memory tiering across DRAM, CXL memory and an SSD.\n\n"
	      "tierbench runs a workload under several tiering policies, and compares their speed, "
	      "tail latency\n"
	      "and write amplification. For a command's options and examples, run 'tierbench "
	      "COMMAND --help'.\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].heading)
			fprintf(out, "\n%s:\n", commands[i].heading);
		fprintf(out, "  %-8s  %s\n", commands[i].command->name,
		        commands[i].command->summary);
	}
	help_print_examples(out, "# Check whether this machine is ready for tiering.\n"
	                         "tierbench doctor\n"
	                         "# Run a short check that works anywhere, without root.\n"
	                         "tierbench run quick\n"
	                         "# Compare four policies in a QEMU guest, with no CXL hardware.\n"
	                         "tierbench run meltdown --lab\n");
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
		if (text_equal(argv[0], commands[i].command->name)) {
			*command = *commands[i].command;
			snprintf(command->title, sizeof(command->title),
			         script ? "%s" : "tierbench %s", script ?: command->name);
			return command->run(command, argv, err);
		}
		words_add(&known, "%s", commands[i].command->name);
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
