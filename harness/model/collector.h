/* The collector seam: a source of raw counters. A collector writes nothing and derives no ratio. */
#pragma once

#include <sys/types.h>

#include "base/doc.h"
#include "base/error.h"

struct storage;

/* The cost of sampling does not grow with the machine, or with the workload. */
#define PERF_TOTAL_HZ_MAX 20000
#define RESIDENCY_PAGES_MAX 4096

/* Call-chain samples a second on each CPU. */
static inline uint64_t collector_perf_hz(uint64_t asked_hz, uint64_t cpus)
{
	return MAX(1, MIN(asked_hz, PERF_TOTAL_HZ_MAX / cpus));
}

/* What there is to observe. The later fields change from trial to trial. */
struct collector_target {
	const char *root;
	const struct storage *storage; /* the drives under test, or NULL */
	uint64_t perf_hz;
	uint64_t log_settle_ns;

	const char *swap_path, *cgroup; /* or NULL */
	pid_t worker;
	uint64_t address, bytes; /* the workload's memory; 0 until it is filled */
	/* The workload is `worker` and its descendants or, if that is 0, all in the cgroup. */
	bool is_foreign;
};

enum reading {
	READING_SAMPLE,
	READING_EDGE,   /* the start or end of the measured window: the worker is paused */
	READING_SURVEY, /* for doctor: all that there is, with no trial */
};

struct collector {
	const char *name, *help;
	bool privileged;
	bool live_only; /* it uses system calls, so a copy of /proc and /sys says nothing of it */
	uint64_t min_interval_ns; /* between samples, where reading is dear */

	size_t state_size; /* each function gets this much, zeroed before open() */

	/* All but read() may be NULL. An error makes the collector unavailable, and is why. */

	/* Whether it would work in a trial, where opening and reading it is no way to find out. */
	int (*probe)(const struct collector_target *target, struct error *err);
	int (*open)(void *state, const struct collector_target *target, struct error *err);
	int (*attach)(void *state, const struct collector_target *target, struct error *err);
	/* Called about ten times a second, to empty buffers. */
	void (*tick)(void *state);
	int (*read)(void *state, const struct collector_target *target, enum reading reading,
	            json_t *out, struct error *err);
	/* These two are also called after a failed attach() or open(). */
	void (*detach)(void *state);
	void (*close)(void *state);
};
