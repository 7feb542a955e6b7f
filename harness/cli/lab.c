/* tierbench lab */
#include "cli/cli.h"

static int lab(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(lab_free) struct lab guest = { 0 };
	auto_words struct words command = { 0 };
	const struct cli_request request = { NULL,     &command, 1,
		                             SIZE_MAX, &guest,   .command_follows = true };

	TRY(cli_parse(self, argv, &request, err));
	TRY(lab_size(&guest, NULL, err));
	WORDS_ADD(&guest.shares, ".", "/tmp");
	return lab_run(&guest, &command, err);
}

const struct command lab_command = {
	"lab", "[OPTION...] -- COMMAND...",
	"Run a command as root in the guest, on the host's files; it may write here and in /tmp",
	lab
};
