/* The time that all CPUs together were busy. */
#include "collectors/collectors.h"
#include "sys/process/process.h"

static int read_cpu(UNUSED void *state, const struct collector_target *target,
                    UNUSED enum reading reading, json_t *out, struct error *err)
{
	struct cpu_times times;

	TRY(cpu_times_read(target->root, &times, err));
	doc_set_count(out, "busy_ns", times.task_ns + times.interrupt_ns);
	return 0;
}

const struct collector cpu_collector = {
	.name = "cpu",
	.help = "Busy time of all CPUs",
	.min_interval_ns = UINT64_MAX,
	.read = read_cpu,
};
