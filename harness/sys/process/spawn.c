#include "sys/process/spawn.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/kfile.h"

#define EXEC_FAILED 127
#define FDS_MAX 8

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
	caught = number;
}

void signals_catch(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		struct sigaction old;

		/* Under nohup, a hang-up is not a request to stop. */
		sigaction(stop_signals[i], NULL, &old);
		if (stop_signals[i] != SIGHUP || old.sa_handler != SIG_IGN)
			sigaction(stop_signals[i], &(struct sigaction){ .sa_handler = on_signal },
			          NULL);
	}
	signal(SIGPIPE, SIG_IGN);
	/* Ctrl-Z would stop us, but not the children that we keep watch over. */
	signal(SIGTSTP, SIG_IGN);
}

int signals_caught(void)
{
	return caught;
}

static void keep_only(const int *fds, size_t count)
{
	int copies[FDS_MAX];

	/* Through copies beyond the final numbers, so that no move overwrites another's source. */
	for (size_t i = 0; i < count; i++)
		copies[i] = fcntl(fds[i], F_DUPFD, SPAWN_FIRST_FD + FDS_MAX);
	for (size_t i = 0; i < count; i++)
		dup2(copies[i], SPAWN_FIRST_FD + (int)i);
	closefrom(SPAWN_FIRST_FD + (int)count);
}

static pid_t fork_bound(void)
{
	pid_t parent = getpid(), pid = fork();

	if (pid != 0)
		return pid;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		_exit(EXEC_FAILED);
	setsid();
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		signal(stop_signals[i], SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
	return 0;
}

pid_t spawn_fork(const int *fds, size_t fd_count)
{
	pid_t pid = fork_bound();

	if (pid == 0)
		keep_only(fds, fd_count);
	return pid;
}

static int become(const struct passwd *user, struct error *err)
{
	if (!user || user->pw_uid == geteuid() ||
	    (initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0 &&
	     setuid(user->pw_uid) == 0))
		return 0;
	return fail_errno(err, "cannot become the user %s", user->pw_name);
}

static void execute(const struct spawn_request *request, struct error *err)
{
	auto_free char *procs =
		request->cgroup ? xasprintf("%s/cgroup.procs", request->cgroup) : NULL;

	dup2(request->output_fd, STDOUT_FILENO);
	dup2(request->output_fd, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	keep_only(request->fds, request->fd_count);
	if ((procs && kfile_write(procs, "0", err) < 0) || become(request->user, err) < 0)
		return;
	if (request->folder && chdir(request->folder) < 0) {
		(void)fail_errno(err, "cannot enter %s", request->folder);
		return;
	}
	execve(request->argv->items[0], request->argv->items,
	       request->environment ? request->environment : environ);
	(void)fail_errno(err, "cannot run %s", request->argv->items[0]);
}

int spawn_program(const struct spawn_request *request, pid_t *pid, struct error *err)
{
	*pid = fork_bound();
	if (*pid < 0)
		return fail_errno(err, "cannot start %s", request->argv->items[0]);
	if (*pid > 0)
		return 0;
	execute(request, err);
	fprintf(stderr, "tierbench: %s\n", err->what);
	_exit(EXEC_FAILED);
}

int spawn_wait(pid_t *pid)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(*pid, &status, 0));
	*pid = 0;
	return status;
}

int spawn_kill(pid_t *pid)
{
	if (*pid <= 0)
		return 0;
	/* The child leads a process group, unless it is only just starting. */
	kill(-*pid, SIGKILL);
	kill(*pid, SIGKILL);
	return spawn_wait(pid);
}

char *spawn_describe(int status)
{
	const char *name = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;

	if (WIFSIGNALED(status))
		return xasprintf("was killed by SIG%s", name ? name : "?");
	return xasprintf("exited with status %d", WEXITSTATUS(status));
}

char *spawn_find_program(const char *name)
{
	const char *path = getenv("PATH");
	auto_words struct words folders = { 0 };

	words_split(&folders, path ? path : "/usr/bin:/bin", ':');
	words_split(&folders, "/usr/sbin:/sbin", ':');
	for (size_t i = 0; i < folders.count; i++) {
		auto_free char *candidate = xasprintf("%s/%s", folders.items[i], name);

		if (access(candidate, X_OK) == 0)
			return TAKE(candidate);
	}
	return NULL;
}

char *spawn_own_path(void)
{
	/* In a bundle the running file is the loader, and the launcher has given its own path. */
	char *path = getauxval(AT_BASE) || *program_invocation_name != '/'
	                     ? realpath("/proc/self/exe", NULL)
	                     : NULL;

	return path ? path : xstrdup(program_invocation_name);
}
