#include "sys/process/cgroup_members.h"

#include <fts.h>

#include "sys/kfile.h"

#define MOVE_ROUNDS_MAX 100

pid_t *cgroup_processes(const char *root, const char *folder, size_t *count)
{
	auto_free char *top = xasprintf("%s%s", root, folder);
	FTS *walk =
		fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	pid_t *pids = NULL;

	*count = 0;
	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		auto_free char *text = entry->fts_info == FTS_D
		                               ? kfile_read("", "%s/cgroup.procs", entry->fts_path)
		                               : NULL;

		if (text)
			for_each_line(pid, text)
				*APPEND(pids, *count) = (pid_t)strtol(pid, NULL, 10);
	}
	if (walk)
		fts_close(walk);
	return pids;
}

/* In rounds, because a process may fork meanwhile. One that has just exited cannot be moved. */
int cgroup_move_all(const char *from, const char *to, struct error *err)
{
	auto_free char *target = xasprintf("%s/cgroup.procs", to);

	for (int round = 0; round < MOVE_ROUNDS_MAX; round++) {
		auto_free char *pids = kfile_read("", "%s/cgroup.procs", from);

		if (!pids || !*pids)
			return 0;
		for_each_line(pid, pids)
			if (kfile_write(target, pid, err) < 0 && err->code != -ESRCH)
				return error_code(err);
	}
	return fail_host(err, "cannot move the processes out of the cgroup %s", from);
}
