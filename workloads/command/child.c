#include "workloads/command/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "model/channel.h"
#include "sys/process/process.h"
#include "sys/process/spawn.h"
#include "workloads/threads/helper.h"

#define TICK_NS (100 * NS_PER_MS)
#define LAST_WORDS_BYTES 200

/* These are set on the worker, and inherited. */
static int set_surroundings(const struct job *job, const struct words *environment,
                            const struct passwd *user, struct error *err)
{
	auto_free char *fd = xasprintf("%d", SPAWN_FIRST_FD);

	if (user) {
		setenv("HOME", user->pw_dir, 1);
		setenv("USER", user->pw_name, 1);
		setenv("LOGNAME", user->pw_name, 1);
	}
	for_each(pair, environment->items, environment->count) {
		auto_free char *name = xstrdup(*pair);
		char *value = name;

		strsep(&value, "=");
		setenv(name, value ?: "", 1);
	}
	setenv("TIERBENCH_FD", fd, 1);
	TRY(helper_use_all_cpus(job, err));
	if (job->placement_mode == PAGES_DEFAULT)
		return 0;
	return pages_place(NULL, 0, job->placement_mode, job->placement_nodes, err);
}

/*
 * If the worker is killed together with the supervisor, nobody is left to end the command. So the
 * command holds the reading end of a pipe that only the worker can write to, and when that closes,
 * the kernel itself kills the command's process group.
 */
static void arm_lifeline(int reading_end, pid_t group)
{
	fcntl(reading_end, F_SETOWN, -group);
	fcntl(reading_end, F_SETSIG, SIGKILL);
	fcntl(reading_end, F_SETFL, O_ASYNC);
}

int child_start(struct child *child, const struct worker *worker, struct error *err)
{
	const struct command_spec *spec = &child->spec;
	const struct job *job = &worker->job;
	const struct passwd *user;
	auto_words struct words argv = { 0 };
	auto_fd int output = -1;
	auto_fd int far_end = -1;
	auto_fd int far_lifeline = -1;
	int ends[2];

	*child = (struct child){ worker->progress, .socket = -1, .exit_fd = -1, .lifeline = -1,
		                 .output_path = job->output };
	schema_read(&command_spec_schema, job->workload.whole, &child->spec);
	user = spec->user ? getpwnam(spec->user) : NULL;
	if (spec->user && !user)
		return fail_host(err, "there is no user '%s'", spec->user);
	TRY(set_surroundings(job, &spec->environment, user, err));
	output = open(child->output_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	if (output < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot connect the command to %s", child->output_path);
	child->socket = ends[0];
	far_end = ends[1];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe for the command");
	far_lifeline = ends[0];
	child->lifeline = ends[1];

	/* Orphans come to us. If the supervisor dies, we must live long enough to kill them. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, 0);
	signal(SIGPIPE, SIG_IGN);
	words_split(&argv, "/bin/sh -c", ' ');
	words_add(&argv, "%s", job->workload.command);
	TRY(spawn_program(&(struct spawn_request){ &argv, NULL, NULL,
	                                           (int[]){ far_end, far_lifeline }, 2, output,
	                                           user, spec->folder },
	                  &child->pid, err));
	arm_lifeline(far_lifeline, child->pid);
	child->exit_fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
	child->rested_ns = clock_now_ns();
	child->deadline_ns = spec->timeout_ns ? child->rested_ns + spec->timeout_ns : UINT64_MAX;
	return 0;
}

static void reap(struct child *child)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == child->pid) {
			child->pid = 0;
			child->status = status;
		}
	}
}

static void kill_all(struct child *child)
{
	child->left_running += process_kill_descendants(NULL, 0);
	reap(child);
}

/* Backpressure, for a program that knows nothing of it: its processes are stopped a while. */
static void rest(struct child *child)
{
	double share = child->progress->pause_share;
	uint64_t start_ns = clock_now_ns(), worked_ns = start_ns - child->rested_ns;

	if (worked_ns < TICK_NS)
		return;
	if (share > 0 && process_signal_descendants(SIGSTOP, NULL, 0)) {
		for (uint64_t owed_ns =
		             (uint64_t)((double)MIN(worked_ns, 2 * TICK_NS) * share / (1 - share));
		     owed_ns; owed_ns -= MIN(owed_ns, TICK_NS)) {
			clock_sleep_ns(MIN(owed_ns, TICK_NS));
			child->progress->pulses++;
		}
		process_signal_descendants(SIGCONT, NULL, 0);
		child->progress->paused_ns += clock_now_ns() - start_ns;
	}
	child->rested_ns = clock_now_ns();
}

static int fail_ended(const struct child *child, const char *fate, struct error *err)
{
	auto_fd int fd = open(child->output_path, O_RDONLY | O_CLOEXEC);
	char tail[LAST_WORDS_BYTES + 1] = "";
	const char *line = "";

	if (fd >= 0 && pread(fd, tail, LAST_WORDS_BYTES,
	                     MAX(lseek(fd, 0, SEEK_END) - LAST_WORDS_BYTES, 0)) > 0)
		for_each_line(each, tail)
			line = text_flatten(each);
	(void)fail_host(err, "the command %s%s%s%s", fate, *line ? ", last saying '" : "", line,
	                *line ? "'" : "");
	return with_remedy(err, "see %s in the result folder", text_last_part(child->output_path));
}

static int await_event(struct child *child, struct error *err)
{
	struct pollfd events[] = { { CHANNEL_FD, POLLRDHUP },
		                   { child->socket, POLLIN },
		                   { child->exit_fd, POLLIN } };

	poll(events, ARRAY_SIZE(events), TICK_NS / NS_PER_MS);
	child->progress->pulses++;
	reap(child);
	if (events[0].revents)
		return fail_host(err, "the supervisor has gone");
	if (child->pid && clock_now_ns() > child->deadline_ns)
		return fail_ended(child, "timed out", err);
	if (!child->pid)
		kill_all(child);
	return workload_check_watched(child->progress, clock_now_ns(), err);
}

/* Returns whether anything came. A last line needs no newline. */
static bool receive(struct child *child)
{
	ssize_t got = child->socket < 0
	                      ? -1
	                      : recv(child->socket, child->unread + child->unread_bytes,
	                             sizeof(child->unread) - child->unread_bytes, MSG_DONTWAIT);

	if (got < 0 && (child->socket < 0 || errno == EAGAIN || errno == EINTR))
		return false;
	if (got <= 0) {
		close_fd(&child->socket);
		child->unread[child->unread_bytes] = '\n';
	}
	child->unread_bytes += (size_t)MAX(got, 1);
	return true;
}

int child_listen(struct child *child, bool throttles, struct message *message, struct error *err)
{
	auto_free char *fate = NULL;
	char *end;

	while (!(end = memchr(child->unread, '\n', child->unread_bytes))) {
		if (child->unread_bytes > PROTOCOL_LINE_MAX)
			return fail_host(err, "the command sent a line of over %d bytes",
			                 PROTOCOL_LINE_MAX);
		if (child->pid && throttles)
			rest(child);
		if (child->pid)
			TRY(await_event(child, err));
		if (receive(child) || child->pid)
			continue;
		fate = spawn_describe(child->status);
		return child->status ? fail_ended(child, fate, err) : 0;
	}
	*end++ = '\0';
	if (strlen(child->unread) + 1 < (size_t)(end - child->unread))
		return fail_host(err, "the command sent a line that is not text");
	TRY(protocol_parse(child->unread, message, err));
	child->unread_bytes -= (size_t)(end - child->unread);
	memmove(child->unread, end, child->unread_bytes);
	return 1;
}

void child_answer(struct child *child)
{
	struct pollfd events[] = { { child->socket, POLLIN }, { child->exit_fd, POLLIN } };

	child->ran_on |=
		!child->pid || child->unread_bytes || poll(events, ARRAY_SIZE(events), 0) > 0;
	send(child->socket, "ok\n", strlen("ok\n"), MSG_DONTWAIT);
}

void child_close(struct child *child)
{
	if (!child->progress)
		return;
	kill_all(child);
	close_fd(&child->socket);
	close_fd(&child->exit_fd);
	close_fd(&child->lifeline);
	schema_free(&command_spec_schema, &child->spec);
}
