/* Child processes, which die with this one, and the signals that ask this one to stop. */
#pragma once

#include <pwd.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* From now on SIGINT, SIGTERM and SIGHUP only interrupt a wait and show in signals_caught(). */
void signals_catch(void);
/* The signal that asked for a stop, or 0. */
int signals_caught(void);

#define SPAWN_FIRST_FD 3

struct spawn_request {
	const struct words *argv;
	char *const *environment; /* NULL: this process's */
	const char *cgroup;       /* a folder to join before the exec, or NULL */
	const int *fds;           /* become SPAWN_FIRST_FD and up; all others are closed */
	size_t fd_count;
	int output_fd;             /* receives both stdout and stderr */
	const struct passwd *user; /* NULL: this process's */
	const char *folder;        /* likewise */
};

int spawn_program(const struct spawn_request *request, pid_t *pid, struct error *err);

/* fork(), with the child bound to our life, deaf to the terminal, and holding only `fds`. */
pid_t spawn_fork(const int *fds, size_t fd_count);

/* Waits for the child, and returns its wait status. */
int spawn_wait(pid_t *pid);
/* The same, after SIGKILL. Does nothing, and returns 0, unless `*pid` is positive. */
int spawn_kill(pid_t *pid);
/* "exited with status 1", or "was killed by SIGBUS". The caller frees it. */
char *spawn_describe(int status);

/* The full path of a program on PATH or in the sbin folders, or NULL. The caller frees it. */
char *spawn_find_program(const char *name);
/* The path of the running program. The caller frees it. */
char *spawn_own_path(void);
