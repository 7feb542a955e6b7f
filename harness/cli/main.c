#include <locale.h>

#include "cli/cli.h"

static const struct command *const commands[] = {
	&doctor_command, &run_command,   &observe_command, &report_command, &compare_command,
	&trend_command,  &trace_command, &list_command,    &lab_command,    &restore_command,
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
	      "'tierbench COMMAND "
	      "--help'.\n",
	      out);
}

static int dispatch(char **argv, struct error *err)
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
		if (text_equal(argv[0], commands[i]->name))
			return commands[i]->run(commands[i], argv, err);
		words_add(&known, "%s", commands[i]->name);
	}
	return fail_unknown(err, "command", argv[0], &known);
}

int main(int argc, char **argv)
{
	auto_free char *line = NULL;
	struct error err = { 0 };
	int result;

	/* For the width of text only: numbers are read and written the same everywhere. */
	setlocale(LC_CTYPE, "");
	result = dispatch(argv + (argc > 0), &err);
	if (result >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		result = fail_errno(&err, "cannot write the output");
	if (result >= 0 || result == CLI_DONE)
		return MAX(result, STATUS_OK);
	line = error_line(&err);
	fprintf(stderr, "tierbench: %s\n", line);
	return (int)err.status;
}
