/* What the commands that look at a machine share. */
#include "base/file.h"
#include "cli/cli.h"
#include "sys/journal.h"

const char *cli_default_ssd(void)
{
	const char *ssd = getenv("TIERBENCH_SSD");

	return ssd && *ssd ? ssd : NULL;
}

int cli_check_sysroot(const char *folder, struct error *err)
{
	if (file_is_folder(folder))
		return 0;
	(void)fail_input(err, "cannot use --sysroot %s", folder);
	return with_remedy(
		err, "name a folder that holds copies of proc/ and sys/; unpack an archive first");
}

int cli_recover(FILE *out, struct error *err)
{
	struct recovery recovery;

	TRY(journal_recover(&recovery, err));
	if (recovery.undone)
		fprintf(out, "Undid %zu change%s that a killed run had left behind.\n",
		        recovery.undone, recovery.undone == 1 ? "" : "s");
	if (recovery.stale)
		fprintf(out, "Skipped %zu change%s that a reboot had already undone.\n",
		        recovery.stale, recovery.stale == 1 ? "" : "s");
	return recovery.undone || recovery.stale;
}
