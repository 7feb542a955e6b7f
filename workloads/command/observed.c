#include "workloads/command/observed.h"

#include "model/workload_engine.h"
#include "sys/kfile.h"
#include "sys/process/process.h"
#include "workloads/command/working_set.h"

#define TICK_NS (100 * NS_PER_MS)

/* A process whose first thread has exited looks like a zombie, while the others go on. */
bool observed_is_running(const struct observed_job *job)
{
	pid_t pid = (pid_t)job->pid;
	struct process process;

	if (!pid)
		return kfile_field("", "populated ", "%s/cgroup.events", job->cgroup) > 0;
	return process_read("", pid, &process) && process.start_ticks == job->start_ticks &&
	       (!process.is_zombie || kfile_field("", "Threads:", "/proc/%d/status", pid) > 1);
}

static int follow(void *state, struct worker *worker, struct window_reply *reply,
                  UNUSED struct error *err)
{
	const struct workload_spec *spec = &worker->job.workload;
	uint64_t limit_ns = spec->timeout_ns ?: UINT64_MAX, start_ns = clock_now_ns(), ns;
	bool running;

	working_set_start(state, worker);
	while ((running = observed_is_running(spec->observed)) &&
	       (ns = clock_now_ns() - start_ns) < limit_ns && !worker->progress->stop) {
		working_set_tick(state);
		clock_sleep_ns(MIN(limit_ns - ns, TICK_NS));
		worker->progress->pulses++;
	}
	reply->run_ns = clock_now_ns() - start_ns;
	reply->exited = !running;
	working_set_conclude(state);
	window_reply_without_steps(reply, "an observed job does not report its steps or logical "
	                                  "writes; run it with type = command");
	return 0;
}

const struct workload_engine observed_engine = { "observed", sizeof(struct working_set),
	                                         .follow = follow };
