/*
 * A preload library that kills its process at the $KILL_AT-th moment of the journal's life, or
 * $KILL_AFTER_US microseconds after the first change is on record. Each save has two moments: just
 * before it takes effect, and just after.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FIRST_SAVED 2

static long number_in(const char *variable)
{
	return strtol(getenv(variable) ?: "0", NULL, 10);
}

/* A time of 0 sets no timer. */
static void kill_after(long us)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { .it_value = { us / 1000000, us % 1000000 * 1000 } };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0 ||
	    timer_settime(timer, 0, &when, NULL) < 0)
		abort();
}

static void pass_moment(const char *path)
{
	static long moments;
	const char *name = strrchr(path, '/');

	if (!name || strcmp(name, "/journal.json") != 0)
		return;
	if (++moments == number_in("KILL_AT"))
		raise(SIGKILL);
	if (moments == FIRST_SAVED)
		kill_after(number_in("KILL_AFTER_US"));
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
