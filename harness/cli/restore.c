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

const struct command restore_command = {
	.name = "restore",
	.usage = "",
	.summary = "Undo the system changes that a killed run left behind",
	.description = "A run records each change to the system, such as a kernel setting or a "
		       "swap file, and undoes it when it ends. If the run was killed before it "
		       "could do so, this command undoes the changes from that record. Run it as "
		       "the user who started the run. It does nothing if there is nothing to undo.",
	.examples = "# Clean up after a run that was started with sudo.\n"
		    "sudo tierbench restore\n"
		    "# Clean up after a run that you started without root.\n"
		    "tierbench restore\n",
	.run = restore,
};
