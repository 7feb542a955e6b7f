/* What the collectors that use perf share. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/doc.h"
#include "base/error.h"

/* The highest kernel.perf_event_paranoid at which a user without privilege may do a thing. */
enum paranoid_level {
	PARANOID_ALL_CPUS = 0,
	PARANOID_OWN_USER_MODE = 2,
};

/* The error for an event that would not open, with the cause that this process can see. */
int perf_fail(struct error *err, int error_number, enum paranoid_level needed);

/* Adds an event's count, and how long it was enabled and running, to the object `name` in `out`. */
int perf_add_count(int fd, const char *name, json_t *out, struct error *err);

static inline int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->size = sizeof(*attr);
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
