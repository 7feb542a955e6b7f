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
	.name = "lab",
	.usage = "[OPTION...] -- COMMAND...",
	.summary = "Run any command in a QEMU guest with emulated memory tiers",
	.description = "Boots the lab, a guest with an emulated slow tier and NVMe drive, and runs "
		       "COMMAND in it as root. The guest sees the host's files, and can write to "
		       "the current folder and to /tmp. You do not need root on the host. To run a "
		       "profile in the lab, use 'tierbench run PROFILE --lab' instead.",
	.examples = "# Look at the guest's memory zones.\n"
		    "tierbench lab -- cat /proc/zoneinfo\n"
		    "# Boot another kernel.\n"
		    "tierbench lab --lab-kernel 6.1 -- uname -r\n",
	.run = lab,
};
