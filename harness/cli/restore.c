/* tierbench restore */
#include "cli/cli.h"

static int restore(const struct command *self, char **argv, struct error *err)
{
	auto_words struct words operands = { 0 };
	int found;

	TRY(cli_parse(self, argv, &(struct cli_request){ .operands = &operands }, err));
	TRY(found = cli_recover(stdout, err));
	if (!found)
		puts("Nothing to undo.");
	return STATUS_OK;
}

const struct command restore_command = { "restore", "", "Undo what a killed run left", restore };
