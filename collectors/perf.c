/* Hardware and software event counts of the workload, all threads and children included. */
#include <sys/resource.h>

#include "collectors/collectors.h"
#include "collectors/perf_event.h"
#include "sys/kfile.h"

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "dtlb_misses", PERF_TYPE_HW_CACHE,
	  PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_READ << 8 |
	          PERF_COUNT_HW_CACHE_RESULT_MISS << 16 },
	{ "major_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "minor_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
};

/* One event, on each thread that there was at the start. Later ones inherit it. */
struct counter {
	int *fds;
	size_t count;
	int failure; /* a negative errno, or 0 */
};

struct perf {
	struct counter counters[ARRAY_SIZE(events)];
	bool user_only;
};

static bool denied(int code)
{
	return code == -EACCES || code == -EPERM;
}

static int open_event(const struct perf *self, size_t event, pid_t worker)
{
	struct perf_event_attr attr = {
		.type = events[event].type,
		.config = events[event].config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.inherit = 1,
		.exclude_kernel = self->user_only,
		.exclude_hv = self->user_only,
	};
	int fd = perf_event_open(&attr, worker, -1);

	return fd < 0 ? -errno : fd;
}

static void attach_thread(struct perf *self, pid_t thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct counter *counter = &self->counters[i];
		int fd = counter->failure ?: open_event(self, i, thread);

		if (i == 0 && !counter->count && !self->user_only && denied(fd)) {
			self->user_only = true;
			fd = open_event(self, i, thread);
		}
		if (fd >= 0)
			*APPEND(counter->fds, counter->count) = fd;
		else if (fd != -ESRCH)
			counter->failure = fd;
	}
}

static void detach(void *state)
{
	struct perf *self = state;

	for (struct counter *counter = self->counters;
	     counter < self->counters + ARRAY_SIZE(events); counter++) {
		for (size_t i = 0; i < counter->count; i++)
			close(counter->fds[i]);
		free(counter->fds);
		*counter = (struct counter){ 0 };
	}
}

static int attach(void *state, const struct collector_target *target, struct error *err)
{
	size_t count;
	auto_free pid_t *pids = target_processes(target, &count);
	auto_words struct words threads = { 0 };
	struct rlimit files = { 0 };

	for (size_t i = 0; i < count; i++)
		kfile_glob(&threads, "", "/proc/%d/task/*", pids[i]);
	/* The other collectors need descriptors too. */
	getrlimit(RLIMIT_NOFILE, &files);
	if (threads.count > 1 && threads.count * ARRAY_SIZE(events) > files.rlim_cur / 2) {
		(void)fail_host(
			err,
			"the job has %zu threads, and counting each thread needs %zu open files",
			threads.count, ARRAY_SIZE(events));
		return with_remedy(err, "raise the hard limit on open files (ulimit -Hn)");
	}
	for (size_t i = 0; i < threads.count; i++)
		attach_thread(state, (pid_t)strtol(text_last_part(threads.items[i]), NULL, 10));
	return 0;
}

static int probe(UNUSED const struct collector_target *target, struct error *err)
{
	auto_fd int fd = open_event(&(struct perf){ .user_only = true }, 0, getpid());

	return fd < 0 ? perf_fail(err, -fd, PARANOID_OWN_USER_MODE) : 0;
}

static int read_perf(void *state, UNUSED const struct collector_target *target,
                     UNUSED enum reading reading, json_t *out, struct error *err)
{
	const struct perf *self = state;

	doc_set_flag(out, "user_only", self->user_only);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const struct counter *counter = &self->counters[i];

		if (counter->failure) {
			auto_free char *why = NULL;

			perf_fail(err, -counter->failure, PARANOID_OWN_USER_MODE);
			why = error_line(err);
			doc_set_text(doc_object(out, "why"), events[i].name, "%s", why);
			continue;
		}
		for_each(fd, counter->fds, counter->count)
			TRY(perf_add_count(*fd, events[i].name, out, err));
	}
	return 0;
}

const struct collector perf_collector = {
	.name = "perf",
	.help = "The worker's cycles, instructions, dTLB misses and faults",
	/* A read interrupts every CPU that the worker runs on. */
	.min_interval_ns = UINT64_MAX,
	.state_size = sizeof(struct perf),
	.live_only = true,
	.probe = probe,
	.attach = attach,
	.read = read_perf,
	.detach = detach,
};
