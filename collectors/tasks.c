/* Whose the CPU time was. Reclaim's and I/O's threads serve the workload, so they are set apart. */
#include "base/clock.h"
#include "collectors/collectors.h"
#include "sys/kfile.h"
#include "sys/process/process.h"

static uint64_t kernel_threads_ns(const char *root)
{
	size_t count;
	auto_free pid_t *pids = process_list(root, &count);
	struct process process;
	uint64_t ns = 0;

	for (size_t i = 0; i < count; i++)
		if (process_read(root, pids[i], &process) && process.is_kernel_thread)
			ns += process.cpu_ns;
	return ns;
}

/* A process's counts pass to its parent when it is reaped. Swap-outs are in no process's writes. */
static void read_family(const struct collector_target *target, json_t *out)
{
	size_t count;
	auto_free pid_t *pids = target_processes(target, &count);
	double cpu_ns = count ? 0 : NAN, written_bytes = cpu_ns;

	for (size_t i = 0; i < count; i++) {
		double bytes = kfile_field(target->root, "\nwrite_bytes:", "/proc/%d/io", pids[i]);
		struct process process;

		if (!process_read(target->root, pids[i], &process))
			continue;
		cpu_ns += (double)(process.cpu_ns + process.reaped_cpu_ns);
		written_bytes += bytes;
	}
	doc_set_number(out, "own_ns", cpu_ns + (double)clock_cpu_ns());
	doc_set_number(out, "file_write_bytes", written_bytes);
	if (!count)
		doc_set_text(doc_object(out, "why"), "own_ns", "the process had exited");
	if (isnan(written_bytes))
		doc_set_text(
			doc_object(out, "why"), "file_write_bytes", "%s",
			count ? "/proc/PID/io cannot be read; run as the program's user, or as root"
			      : "the process had exited");
}

/* How long a process's threads have been ready to run, without a CPU. NAN if that is not counted.
 */
static double cpu_wait_ns(const char *root, pid_t pid)
{
	auto_words struct words paths = { 0 };
	double ns = NAN;

	kfile_glob(&paths, root, "/proc/%d/task/*/schedstat", pid);
	for_each(path, paths.items, paths.count)
		ns = fmax(ns, 0) + fmax(kfile_field(root, " ", "%s", *path), 0);
	return ns;
}

static void read_cgroup(const struct collector_target *target, json_t *out)
{
	doc_set_number(
		out, "own_ns",
		1e3 * kfile_field(target->root, "usage_usec ", "%s/cpu.stat", target->cgroup) +
			(double)clock_cpu_ns());
	doc_set_text(doc_object(out, "why"), "file_write_bytes",
	             "a cgroup does not count file writes separately from swap writes; see "
	             "ssd_other_write_bytes");
}

static int read_tasks(UNUSED void *state, const struct collector_target *target,
                      enum reading reading, json_t *out, struct error *err)
{
	struct cpu_times times;

	if (reading == READING_EDGE) {
		doc_set_count(out, "kernel_ns", kernel_threads_ns(target->root));
		(target->worker ? read_family : read_cgroup)(target, out);
		doc_set_number(out, "cpu_wait_ns", cpu_wait_ns(target->root, target->worker));
	}
	TRY(cpu_times_read(target->root, &times, err));
	doc_set_count(out, "all_ns", times.task_ns);
	if (reading == READING_EDGE)
		doc_set_count(out, "time_ns", clock_now_ns());
	return 0;
}

const struct collector tasks_collector = {
	.name = "tasks",
	.help = "CPU time of the run, of the kernel's threads and of all other programs; and the "
		"workload's file writes",
	.min_interval_ns = UINT64_MAX,
	.read = read_tasks,
};
