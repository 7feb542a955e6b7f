/*
 * A preload library that kills its process at the $KILL_AT-th moment of the journal's life. Each
 * save has two: just before it takes effect, and just after.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void pass_moment(const char *path)
{
	static long moments;
	const char *name = strrchr(path, '/');

	if (name && strcmp(name, "/journal.json") == 0 &&
	    ++moments == strtol(getenv("KILL_AT") ?: "0", NULL, 10))
		raise(SIGKILL);
}

int rename(const char *from, const char *to) /* NOLINT(readability-inconsistent-*) */
{
	int result;

	pass_moment(to);
	result = renameat(AT_FDCWD, from, AT_FDCWD, to);
	pass_moment(to);
	return result;
}

int unlink(const char *path) /* NOLINT(readability-inconsistent-*) */
{
	pass_moment(path);
	return unlinkat(AT_FDCWD, path, 0);
}
