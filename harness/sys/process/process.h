/* Processes and their CPU time, as /proc shows them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

struct process {
	bool is_kernel_thread, is_zombie;
	pid_t parent;
	uint64_t reaped_cpu_ns;        /* of the children that it has waited for */
	uint64_t cpu_ns, major_faults; /* of all its threads */
	uint64_t start_ticks;          /* with the pid, this names one process of a boot */
};

/* Of all CPUs together. */
struct cpu_times {
	uint64_t task_ns, interrupt_ns;
};

int cpu_times_read(const char *root, struct cpu_times *times, struct error *err);

/* False if it is gone. */
bool process_read(const char *root, pid_t pid, struct process *process);
/* The caller frees the array. */
pid_t *process_list(const char *root, size_t *count);
/* The process, if it is there, and after it all its descendants. The caller frees the array. */
pid_t *process_family(const char *root, pid_t pid, size_t *count);
/* Signals this process's descendants, but for some. Returns how many of them were alive. */
size_t process_signal_descendants(int number, const pid_t *spared, size_t spared_count);
/* The same with SIGKILL, until none is alive. It reaches orphans if this process adopts them. */
size_t process_kill_descendants(const pid_t *spared, size_t spared_count);
/* Adds those of the names that some process has. */
void process_find(const char *root, const struct words *names, struct words *running);

/* Kills the process if it is still the one that started then. False if it outlasts the wait. */
bool process_end(pid_t pid, uint64_t start_ticks, uint64_t wait_ns);
