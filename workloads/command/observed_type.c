/* Finds the job that `tierbench observe` is to watch. */
#include "base/units.h"
#include "sys/kfile.h"
#include "sys/mounts.h"
#include "sys/process/process.h"
#include "workloads/command/observed.h"
#include "workloads/types.h"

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

struct observed_spec {
	const char *name;
	uint64_t timeout_ns;
};

#define SCHEMA_OWNER struct observed_spec
static const struct schema spec_schema = SCHEMA(FIELD_AS("data.job", name), FIELD(timeout_ns));
#undef SCHEMA_OWNER

static int find_process(pid_t pid, struct observed_job *job, struct error *err)
{
	struct process process = { 0 };

	process_read("", pid, &process);
	job->pid = (uint64_t)pid;
	job->start_ticks = process.start_ticks;
	if (observed_is_running(job) && kfile_field("", "Tgid:", "/proc/%d/status", pid) == pid)
		return 0;
	(void)fail_input(err, "there is no process %d", pid);
	return with_remedy(err, "give the id of a running process, not of a thread");
}

static int find_cgroup(const char *given, struct observed_job *job, struct error *err)
{
	auto_mount struct mount mount = mounts_of_type("", "cgroup2");
	auto_free char *folder =
		kfile_exists("", "%s/cgroup.events", given)
			? realpath(given, NULL)
			: kfile_resolve("", "%s/%s", mount.point ?: "/sys/fs/cgroup", given);

	job->cgroup = xstrdup(folder ?: given);
	if (folder && observed_is_running(job))
		return 0;
	(void)fail_input(err, "%s is not a cgroup with processes in it", given);
	return with_remedy(err, "name a cgroup v2 other than the root; a job's cgroup follows "
	                        "'0::' in /proc/PID/cgroup");
}

static int resolve(const void *parsed, UNUSED const struct settings *settings,
                   UNUSED const struct workload_context *context, struct workload_spec *spec,
                   struct error *err)
{
	const struct observed_options *given = parsed;
	struct observed_job *job = spec->observed = xcalloc(1, sizeof(*job));
	struct observed_spec own = { .timeout_ns = given->duration_ns };
	auto_free char *name = NULL;

	if (given->pid ? find_process((pid_t)given->pid, job, err)
	               : find_cgroup(given->cgroup, job, err))
		return with_place(err, given->pid ? "--pid" : "--cgroup");
	name = given->pid ? kfile_read("", "/proc/%d/comm", (pid_t)given->pid) : NULL;
	own.name = text_flatten(name ?: given->cgroup ?: (char[]){ "" });
	spec->threads = 1;
	workload_spec_add(spec, &spec_schema, &own);
	workload_spec_announce(
		spec, "observe", "%s %s%s", own.name, given->duration_ns ? "for " : "until it ends",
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
