/* Both halves of what `tierbench observe` runs: finding the job, and waiting for as long as it. */
#include "base/units.h"
#include "sys/kfile.h"
#include "sys/mounts.h"
#include "sys/process/process.h"
#include "workloads/engines.h"

#define TICK_NS (100 * NS_PER_MS)

struct observed_options {
	char *type, *cgroup;
	uint64_t pid, duration_ns;
};

#define AT(field) offsetof(struct observed_options, field)

static const struct option_row options[] = {
	WORKLOAD_TYPE_OPTION("observed"),
	{ "pid", OPTION_COUNT, AT(pid), .min = 1, .max = INT32_MAX },
	{ "cgroup", OPTION_TEXT, AT(cgroup) },
	{ "duration", OPTION_DURATION, AT(duration_ns), .min = NS_PER_MS },
	{ 0 },
};

/* A process whose first thread has exited looks like a zombie, while the others go on. */
static bool is_running(const json_t *job)
{
	pid_t pid = (pid_t)doc_count(job, "pid");
	struct process process;

	if (!pid)
		return kfile_field("", "populated ", "%s/cgroup.events", doc_text(job, "cgroup")) >
		       0;
	return process_read("", pid, &process) &&
	       process.start_ticks == doc_count(job, "start_ticks") &&
	       (!process.is_zombie || kfile_field("", "Threads:", "/proc/%d/status", pid) > 1);
}

static int find_process(pid_t pid, json_t *job, struct error *err)
{
	struct process process = { 0 };

	process_read("", pid, &process);
	doc_set_count(job, "pid", (uint64_t)pid);
	doc_set_count(job, "start_ticks", process.start_ticks);
	if (is_running(job) && kfile_field("", "Tgid:", "/proc/%d/status", pid) == pid)
		return 0;
	(void)fail_input(err, "there is no process %d", pid);
	return with_remedy(err, "give the id of one that is running, and not of a thread");
}

static int find_cgroup(const char *given, json_t *job, struct error *err)
{
	auto_mount struct mount mount = mounts_of_type("", "cgroup2");
	auto_free char *folder =
		kfile_exists("", "%s/cgroup.events", given)
			? realpath(given, NULL)
			: kfile_resolve("", "%s/%s", mount.point ?: "/sys/fs/cgroup", given);

	doc_set_text(job, "cgroup", "%s", folder ?: given);
	if (folder && is_running(job))
		return 0;
	(void)fail_input(err, "%s is not a cgroup with processes in it", given);
	return with_remedy(
		err,
		"name one of version 2, below the root; /proc/PID/cgroup has a job's after 0::");
}

static int resolve(const void *parsed, UNUSED const struct settings *settings,
                   UNUSED const struct workload_context *context, json_t *spec, struct error *err)
{
	const struct observed_options *given = parsed;
	json_t *job = doc_object(spec, "observed");
	auto_free char *name = NULL;

	if (given->pid ? find_process((pid_t)given->pid, job, err)
	               : find_cgroup(given->cgroup, job, err))
		return with_place(err, given->pid ? "--pid" : "--cgroup");
	name = given->pid ? kfile_read("", "/proc/%d/comm", (pid_t)given->pid) : NULL;
	doc_set_text(doc_object(spec, "data"), "job", "%s", text_flatten(name ?: given->cgroup ?: (char[]){ "" }));
	doc_set_count(spec, "bytes", 0);
	doc_set_count(spec, "threads", 1);
	doc_set_count(spec, "timeout_ns", given->duration_ns);
	doc_set_text(doc_object(spec, "announce"), "observe", "%s %s%s", doc_text(spec, "data.job"),
	             given->duration_ns ? "for " : "until it ends",
	             given->duration_ns ? units_span((double)given->duration_ns).text : "");
	return 0;
}

const struct workload_type observed_type = {
	.name = "observed",
	.options = options,
	.options_size = sizeof(struct observed_options),
	.is_foreign = true,
	.resolve = resolve,
};

struct watcher {
	json_t *spec;
	struct workload_progress *progress;
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   UNUSED json_t *facts, UNUSED struct error *err)
{
	struct watcher *self = *state = xcalloc(1, sizeof(*self));

	*self = (struct watcher){ json_deep_copy(doc_get(job, "workload")), progress };
	return 0;
}

static int follow(void *state, json_t *reply, UNUSED struct error *err)
{
	static const char *const unknown[] = { "app_write_bytes", "lookups", "ingest_bytes",
		                               "step_times", "accesses" };
	const struct watcher *self = state;
	uint64_t limit_ns = doc_count(self->spec, "timeout_ns") ?: UINT64_MAX,
		 start_ns = clock_now_ns(), ns;
	bool running;

	while ((running = is_running(doc_get(self->spec, "observed"))) &&
	       (ns = clock_now_ns() - start_ns) < limit_ns && !self->progress->stop) {
		clock_sleep_ns(MIN(limit_ns - ns, TICK_NS));
		self->progress->pulses++;
	}
	doc_set_count(reply, "run_ns", clock_now_ns() - start_ns);
	doc_set_flag(reply, "exited", !running);
	json_object_set_new(reply, "step_histogram", json_array());
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		doc_set_text(doc_object(reply, "unreported"), unknown[i],
		             "an observed job does not report its steps or logical writes; run it "
		             "with type = command");
	return 0;
}

static int finish(void *state, UNUSED const json_t *order, UNUSED json_t *facts,
                  UNUSED struct error *err)
{
	auto_free struct watcher *self = state;

	json_decref(self->spec);
	return 0;
}

const struct workload_engine observed_engine = { &observed_type, prepare, .finish = finish,
	                                         .follow = follow };
