/* Whose the CPU time was. Reclaim's and I/O's threads work for the workload, so they are set apart.
 */
#include "base/clock.h"
#include "collectors/collectors.h"
#include "sys/process.h"

static int read_tasks(UNUSED void *state, const struct collector_target *target,
                      enum reading reading, json_t *out, struct error *err)
{
	uint64_t kernel_ns = 0, own_ns = 0;
	auto_free pid_t *pids = NULL;
	struct cpu_times times;
	size_t count = 0;

	if (reading == READING_EDGE)
		pids = process_list(target->root, &count);
	for (size_t i = 0; i < count; i++) {
		struct process process;

		if (!process_read(target->root, pids[i], &process))
			continue;
		kernel_ns += process.is_kernel_thread ? process.cpu_ns : 0;
		own_ns += pids[i] == target->worker ? process.cpu_ns : 0;
	}
	TRY(cpu_times_read(target->root, &times, err));
	doc_set_count(out, "all_ns", times.task_ns);
	if (reading != READING_EDGE)
		return 0;
	doc_set_count(out, "kernel_ns", kernel_ns);
	doc_set_count(out, "own_ns", own_ns + clock_cpu_ns());
	doc_set_count(out, "time_ns", clock_now_ns());
	return 0;
}

const struct collector tasks_collector = {
	.name = "tasks",
	.help = "CPU time of the run, of the kernel's threads and of all other programs",
	.min_interval_ns = UINT64_MAX,
	.read = read_tasks,
};
