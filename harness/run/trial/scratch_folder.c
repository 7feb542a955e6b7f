#include "run/trial/scratch_folder.h"

#include <pwd.h>
#include <sys/stat.h>

#include "base/clock.h"

int scratch_folder_make(struct run *run, const struct job *job, char **folder, struct error *err)
{
	auto_free char *commands = job->workload.command
	                                   ? doc_dump(doc_get(job->workload.whole, "data"), false)
	                                   : NULL;
	const struct passwd *user;
	auto_free char *parent = NULL;
	auto_free char *path = NULL;

	if (!commands || !strstr(commands, COMMAND_SCRATCH_VARIABLE))
		return 0;
	parent = realpath(run->ssd ?: run->folder, NULL);
	if (!parent)
		return fail_errno(err, "cannot find %s", run->ssd ?: run->folder);
	path = xasprintf("%s/tierbench-scratch-%d-%jx", parent, getpid(),
	                 (uintmax_t)clock_read_ns(CLOCK_REALTIME));
	if (run->journal.path)
		TRY(journal_record(&run->journal, CHANGE_TREE, path, "", err));
	if (mkdir(path, 0700) < 0)
		return fail_errno(err, "cannot create %s", path);
	*folder = TAKE(path);
	user = getpwnam(doc_text(job->workload.whole, "paths.user"));
	if (user && lchown(*folder, user->pw_uid, user->pw_gid) < 0)
		return fail_errno(err, "cannot give %s to %s", *folder, user->pw_name);
	return 0;
}

void scratch_folder_remove(char **folder)
{
	struct error err;

	if (*folder && undoers[CHANGE_TREE].undo(*folder, "", &err) < 0)
		fprintf(stderr, "tierbench: %s\n", err.what);
	free(TAKE(*folder));
}
