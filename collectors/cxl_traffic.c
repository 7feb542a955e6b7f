/* Data that crossed the CXL links, on a machine whose cards or CPUs have a PMU that counts it. */
#include "collectors/collectors.h"
#include "collectors/perf_event.h"
#include "sys/idset.h"
#include "sys/kfile.h"

#define PMUS "/sys/bus/event_source/devices"

/* Each event is one line of 64 bytes. */
struct source {
	const char *counter, *pmus;
	const char *event; /* its name in sysfs; or else: */
	uint64_t config;
};

/*
 * Pairs of reads and writes; the first pair that the machine has is used. Intel's driver names no
 * events. Those here are UNC_CXLCM_RxC_PACK_BUF_INSERTS.MEM_DATA and
 * UNC_CXLDP_TxC_AGF_INSERTS.M2S_DATA, as the unit mask and then the event's number.
 */
static const struct source sources[][2] = {
	{ { "read_lines", "cxl_pmu_mem*", "s2m_drs_memdata" },
	  { "write_lines", "cxl_pmu_mem*", "m2s_rwd_memwr" } },
	{ { "read_lines", "uncore_cxlcm_*", NULL, 0x1041 },
	  { "write_lines", "uncore_cxldp_*", NULL, 0x2002 } },
};

struct counter {
	const char *name;
	int fd;
};

struct traffic {
	struct counter *counters;
	size_t count;
};

/* A PMU that serves each socket names one CPU of each, through which it is to be asked. */
static int open_pmu(struct traffic *self, const struct source *source, const char *pmu,
                    struct error *err)
{
	auto_free char *cpu_list = kfile_read("", "%s/cpumask", pmu);
	auto_free char *event =
		source->event ? kfile_read("", "%s/events/%s", pmu, source->event) : NULL;
	const char *config = text_after(event ?: "", "config=");
	auto_bitmap hwloc_bitmap_t cpus = idset_new();
	struct perf_event_attr attr = {
		.type = (uint32_t)fmax(kfile_number("", "%s/type", pmu), 0),
		.config = config ? strtoull(config, NULL, 0) : source->config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	/* A card's PMU need not have every event. */
	if (source->event && !config)
		return 0;
	idset_parse(cpus, cpu_list ?: "");
	for_each_id(cpu, cpus) {
		int fd = perf_event_open(&attr, -1, cpu);

		if (fd < 0)
			return perf_fail(err, errno, PARANOID_ALL_CPUS);
		*APPEND(self->counters, self->count) = (struct counter){ source->counter, fd };
	}
	return 0;
}

/* Most machines have no such PMU, which is no fault: the readings are then empty. */
static int open_traffic(void *state, UNUSED const struct collector_target *target,
                        struct error *err)
{
	struct traffic *self = state;

	for (size_t pair = 0; pair < ARRAY_SIZE(sources) && !self->count; pair++) {
		for_each(source, sources[pair], ARRAY_SIZE(sources[pair])) {
			auto_words struct words pmus = { 0 };

			kfile_glob(&pmus, "", PMUS "/%s", source->pmus);
			for_each(pmu, pmus.items, pmus.count)
				TRY(open_pmu(self, source, *pmu, err));
		}
	}
	return 0;
}

static int read_traffic(void *state, UNUSED const struct collector_target *target,
                        UNUSED enum reading reading, json_t *out, struct error *err)
{
	const struct traffic *self = state;

	for_each(counter, self->counters, self->count) {
		TRY(perf_add_count(counter->fd, counter->name, out, err));
		doc_add_count(out, "counters", 1);
	}
	return 0;
}

static void close_traffic(void *state)
{
	struct traffic *self = state;

	for_each(counter, self->counters, self->count)
		close(counter->fd);
	free(self->counters);
}

const struct collector cxl_traffic_collector = {
	.name = "cxl",
	.help = "Reads and writes on the CXL links, where the card or the CPU has a PMU for them",
	.privileged = true,
	.live_only = true,
	.min_interval_ns = UINT64_MAX,
	.state_size = sizeof(struct traffic),
	.open = open_traffic,
	.read = read_traffic,
	.close = close_traffic,
};
