#include "workloads/command/child.h"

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
#define TERMINATION_NS (10 * NS_PER_S)

/* These are set on the worker, and inherited. */
static int set_surroundings(const struct job *job, struct error *err)
{
	TRY(helper_use_all_cpus(job, err));
	if (job->placement_mode == PAGES_DEFAULT)
		return 0;
	return pages_place(NULL, 0, job->placement_mode, job->placement_nodes, err);
}

int child_start(struct child *child, const struct worker *worker, struct error *err)
{
	const struct command_spec *spec = &child->spec;
	const struct job *job = &worker->job;
	const struct command_site site = job_command_site(job, spec);
	auto_fd int far_end = -1;
	int ends[2];

	*child = (struct child){ worker->progress, .shell.lifeline = -1, .socket = -1,
		                 .exit_fd = -1, .output_path = job->output };
	schema_read(&command_spec_schema, job->workload.whole, &child->spec);
	TRY(set_surroundings(job, err));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot make a socket for the command");
	child->socket = ends[0];
	far_end = ends[1];

	/* Orphans come to us. If the supervisor dies, we must live long enough to kill them. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, 0);
	signal(SIGPIPE, SIG_IGN);
	TRY(command_launch(&site, job->workload.command, far_end, &child->shell, err));
	child->exit_fd = (int)syscall(SYS_pidfd_open, child->shell.pid, 0);
	child->rested_ns = clock_now_ns();
	/* A server lives as long as its setup and its load, and those have the timeout. */
	child->deadline_ns =
		spec->timeout_ns && !spec->load ? child->rested_ns + spec->timeout_ns : UINT64_MAX;
	return 0;
}

static void reap(struct child *child)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == child->shell.pid) {
			child->shell.pid = 0;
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

static bool is_running(const struct child *child)
{
	return child->shell.pid || child->is_ending;
}

static int await_event(struct child *child, struct error *err)
{
	struct pollfd events[] = { { CHANNEL_FD, POLLRDHUP },
		                   { child->socket, POLLIN },
		                   { child->shell.pid ? child->exit_fd : -1, POLLIN } };
	const bool is_overdue = clock_now_ns() > child->deadline_ns;

	poll(events, ARRAY_SIZE(events), TICK_NS / NS_PER_MS);
	child->progress->pulses++;
	reap(child);
	if (events[0].revents)
		return fail_host(err, "the main tierbench process has exited");
	if (child->shell.pid && is_overdue && !child->is_terminated)
		return command_fail(child->output_path, "command", "timed out", err);
	/* The shell dies at once, while a server that it started may still have figures to write.
	 */
	child->is_ending =
		child->is_terminated && !is_overdue && process_signal_descendants(0, NULL, 0);
	if (!is_running(child) || is_overdue)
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
		if (child->shell.pid && throttles)
			rest(child);
		if (is_running(child))
			TRY(await_event(child, err));
		if (receive(child))
			continue;
		message->kind = MESSAGE_BLANK;
		if (is_running(child))
			return 1;
		fate = spawn_describe(child->status);
		return child->status && !child->is_terminated
		               ? command_fail(child->output_path, "command", fate, err)
		               : 0;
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
		!child->shell.pid || child->unread_bytes || poll(events, ARRAY_SIZE(events), 0) > 0;
	send(child->socket, "ok\n", strlen("ok\n"), MSG_DONTWAIT);
}

void child_terminate(struct child *child)
{
	child->is_terminated = child->shell.pid;
	child->deadline_ns = clock_now_ns() + TERMINATION_NS;
	process_signal_descendants(SIGTERM, NULL, 0);
}

void child_close(struct child *child)
{
	if (!child->progress)
		return;
	kill_all(child);
	close_fd(&child->socket);
	close_fd(&child->exit_fd);
	close_fd(&child->shell.lifeline);
	schema_free(&command_spec_schema, &child->spec);
}
