/* Hardware and software event counts of the worker, all threads included. */
#include "collectors/collectors.h"
#include "collectors/perf_event.h"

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

struct perf {
	int fds[ARRAY_SIZE(events)]; /* or a negative errno */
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

static int attach(void *state, const struct collector_target *target, UNUSED struct error *err)
{
	struct perf *self = state;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		self->fds[i] = open_event(self, i, target->worker);
		if (i == 0 && denied(self->fds[i])) {
			self->user_only = true;
			self->fds[i] = open_event(self, i, target->worker);
		}
	}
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
		uint64_t values[3];
		json_t *event;

		if (self->fds[i] < 0) {
			auto_free char *why = NULL;

			perf_fail(err, -self->fds[i], PARANOID_OWN_USER_MODE);
			why = error_line(err);
			doc_set_text(doc_object(out, "why"), events[i].name, "%s", why);
			continue;
		}
		if (read(self->fds[i], values, sizeof(values)) != sizeof(values))
			return fail_errno(err, "cannot read the %s counter", events[i].name);
		event = doc_object(out, events[i].name);
		doc_set_count(event, "value", values[0]);
		doc_set_count(event, "enabled_ns", values[1]);
		doc_set_count(event, "running_ns", values[2]);
	}
	return 0;
}

static void detach(void *state)
{
	struct perf *self = state;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		close_fd(&self->fds[i]);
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
