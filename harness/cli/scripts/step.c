#include "cli/scripts/step.h"

#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "sys/process/spawn.h"

#define NOT_STARTED 127
#define SIGNALLED 128

pid_t step_start(const struct words *argv, int fd, int stream)
{
	pid_t pid;

	/* Had we been started with it ignored, the kernel would throw the child's status away. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid == 0) {
		signal(SIGPIPE, SIG_DFL);
		if (fd >= 0)
			dup2(fd, stream);
		execvp(argv->items[0], argv->items);
	}
	if (pid <= 0)
		warn("cannot run %s", argv->items[0]);
	if (pid == 0)
		_exit(NOT_STARTED);
	return pid;
}

static int shell_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
	                              : SIGNALLED + WTERMSIG(wait_status);
}

int step_run(char **printed, const char *const *texts, size_t count)
{
	auto_fd int output = printed ? memfd_create("output", MFD_CLOEXEC) : -1;
	auto_free char *output_path = xasprintf("/proc/self/fd/%d", output);
	auto_words struct words argv = { 0 };
	auto_free char *text = NULL;
	struct error err;
	pid_t pid;
	int status;

	words_add_texts(&argv, texts, count);
	pid = step_start(&argv, output, STDOUT_FILENO);
	status = pid < 0 ? NOT_STARTED : shell_status(spawn_wait(&pid));
	if (printed)
		*printed = xstrdup(file_read(output_path, GIB, &text, &err) < 0 ? ""
		                                                                : text_trim(text));
	return status;
}

/* Called before each wait, as a signal cuts that short. */
static void pass_on_stop(pid_t pid, bool *is_passed_on)
{
	if (signals_caught() && !*is_passed_on)
		*is_passed_on = kill(pid, SIGTERM) == 0;
}

int step_run_logged(const struct words *argv, const char *log)
{
	auto_fd int file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int ends[2], status = 0;
	bool is_passed_on = false;
	char data[4096];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return NOT_STARTED;
	signals_catch();
	pid = step_start(argv, ends[1], STDERR_FILENO);
	close(ends[1]);
	for (ssize_t got = -1; pid > 0 && got != 0;) {
		pass_on_stop(pid, &is_passed_on);
		got = read(ends[0], data, sizeof(data));
		fd_write_all(file, data, (size_t)MAX(got, 0));
		fd_write_all(STDERR_FILENO, data, (size_t)MAX(got, 0));
	}
	close(ends[0]);
	if (pid < 0)
		return NOT_STARTED;
	do
		pass_on_stop(pid, &is_passed_on);
	while (waitpid(pid, &status, 0) < 0);
	return shell_status(status);
}
