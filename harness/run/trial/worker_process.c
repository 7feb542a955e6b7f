#include "run/trial/worker_process.h"

#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "model/channel.h"
#include "sys/kfile.h"
#include "sys/process/process.h"
#include "sys/process/spawn.h"

#define MESSAGE_WAIT_S 30
#define EXIT_WAIT_NS (120 * NS_PER_S)

int worker_find(char **path, struct error *err)
{
	auto_free char *own = spawn_own_path();

	*path = xasprintf("%s/tierbench-worker", dirname(own));
	if (access(*path, X_OK) == 0)
		return 0;
	(void)fail_errno(err, "cannot run %s", *path);
	return with_remedy(err, "keep tierbench-worker in the same folder as tierbench");
}

/* The user's OpenMP settings would fight ours. Waits are passive, so spinning dilutes no share. */
static void make_environment(struct words *environment)
{
	for (char **variable = environ; *variable; variable++)
		if (!text_after(*variable, "OMP_") && !text_after(*variable, "GOMP_"))
			words_add(environment, "%s", *variable);
	words_add(environment, "OMP_WAIT_POLICY=passive");
	words_add(environment, "OMP_STACKSIZE=256K");
}

static double oom_kills(void)
{
	return kfile_field("", "oom_kill ", "/proc/vmstat");
}

int worker_start(struct worker_process *worker, const struct worker_request *request,
                 struct error *err)
{
	auto_fd int shared = memfd_create("tierbench-progress", MFD_CLOEXEC);
	auto_fd int far_end = -1;
	auto_words struct words argv = { 0 };
	auto_words struct words environment = { 0 };
	auto_free char *oom_score = NULL;
	struct error ignored;
	void *mapping;
	int ends[2];

	*worker = (struct worker_process){ .channel = -1,
		                           .is_foreign = request->is_foreign,
		                           .oom_kills_before = oom_kills() };
	if (shared < 0 || ftruncate(shared, sizeof(*worker->progress)) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot connect to a worker");
	worker->channel = ends[0];
	far_end = ends[1];
	/* No guard is in force while the rest of a long message is awaited. */
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ MESSAGE_WAIT_S },
	           sizeof(struct timeval));
	mapping = mmap(NULL, sizeof(*worker->progress), PROT_READ | PROT_WRITE, MAP_SHARED, shared,
	               0);
	if (mapping == MAP_FAILED)
		return fail_errno(err, "cannot share memory with a worker");
	worker->progress = mapping;

	words_add(&argv, "%s", request->path);
	make_environment(&environment);
	if (request->is_foreign) {
		worker->spared = process_family("", getpid(), &worker->spared_count);
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	}
	TRY(spawn_program(
		&(struct spawn_request){ &argv, request->is_foreign ? NULL : environment.items,
	                                 request->cgroup,
	                                 (int[]){ far_end, shared, request->accelerator_fd },
	                                 request->accelerator_fd < 0 ? 2 : 3, STDERR_FILENO },
		&worker->pid, err));
	/* If memory runs out, the worker is to be the victim. It has allocated nothing yet. */
	oom_score = xasprintf("/proc/%d/oom_score_adj", worker->pid);
	kfile_write(oom_score, "1000", &ignored);
	return 0;
}

static bool saw_oom_kill(const struct worker_process *worker, const char *cgroup)
{
	double own = cgroup ? kfile_field("", "oom_kill ", "%s/memory.events", cgroup) : NAN;

	return isnan(own) ? oom_kills() > worker->oom_kills_before : own > 0;
}

static int fail_died(struct worker_process *worker, const char *cgroup, struct error *err)
{
	int status = spawn_wait(&worker->pid);
	auto_free char *fate = spawn_describe(status);

	if (worker->progress->poisoned_address) {
		error_set(err, -EHWPOISON, STATUS_CORRUPTION,
		          "data corruption: the memory at address %#" PRIx64
		          " is poisoned (SIGBUS)",
		          (uint64_t)worker->progress->poisoned_address);
		return with_remedy(err, "dmesg shows the physical address, and the report's health "
		                        "section shows the node");
	}
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL || !saw_oom_kill(worker, cgroup))
		return fail_host(err, "the worker %s", fate);
	(void)fail_host(err, "the worker ran out of memory and was killed");
	return with_remedy(err, "give the workload more memory or swap, or lower workload.size");
}

int worker_receive(struct worker_process *worker, const char *cgroup, json_t **reply,
                   struct error *err)
{
	auto_json json_t *message = NULL;
	int result = channel_receive(worker->channel, &message, err);

	if (result < 0)
		return result == -EPIPE ? fail_died(worker, cgroup, err) : result;
	if (doc_get(message, "error")) {
		error_set(err, -EIO, (enum exit_status)doc_count(message, "status"), "%s",
		          doc_text(message, "error"));
		if (worker->is_foreign && saw_oom_kill(worker, cgroup))
			return with_remedy(
				err, "the program ran out of memory: enlarge the tiers, or set "
				     "workload.size or tiers.swap to get a larger swap file");
		return -EIO;
	}
	*reply = TAKE(message);
	return 0;
}

static bool is_spared(const struct worker_process *worker, pid_t pid)
{
	for_each(spared, worker->spared, worker->spared_count)
		if (*spared == pid)
			return true;
	return false;
}

/* With the worker gone, whatever it had started is ours. */
static void end_orphans(struct worker_process *worker)
{
	auto_free pid_t *family = NULL;
	size_t count;

	process_kill_descendants(worker->spared, worker->spared_count);
	family = process_family("", getpid(), &count);
	for (size_t i = 1; i < count; i++)
		if (!is_spared(worker, family[i]))
			waitpid(family[i], NULL, WNOHANG);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	free(TAKE(worker->spared));
}

void worker_stop(struct worker_process *worker)
{
	struct process process;

	/* One that is stuck in the kernel, as on a dead drive, must not take us with it. */
	if (worker->pid > 0 && process_read("", worker->pid, &process) &&
	    !process_end(worker->pid, process.start_ticks, EXIT_WAIT_NS))
		worker->pid = 0;
	spawn_kill(&worker->pid);
	if (worker->spared)
		end_orphans(worker);
	close_fd(&worker->channel);
	if (worker->progress)
		munmap(worker->progress, sizeof(*worker->progress));
	worker->progress = NULL;
}
