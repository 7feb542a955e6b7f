/*
 * Samples kernel call chains on every CPU, so that kswapd's flushes count too. The period is fixed,
 * which gives every sample the same weight.
 */
#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "collectors/collectors.h"
#include "collectors/perf_event.h"
#include "collectors/tlb_symbols.h"
#include "sys/idset.h"
#include "sys/kfile.h"

#define NOMINAL_CYCLES_PER_S UINT64_C(2500000000)
/* A second of deep call chains fits, and the ring is emptied ten times as often. */
#define SAMPLE_BYTES 256

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
};

struct tlb {
	struct tlb_symbols symbols;
	struct ring *rings;
	size_t ring_count, data_bytes;
	bool cycles, overflowed;
	uint64_t hz;
	uint64_t idle, busy, flush, lost, throttles;
};

struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t depth, chain[];
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

static void close_rings(struct tlb *self)
{
	for (size_t i = 0; i < self->ring_count; i++) {
		if (self->rings[i].control)
			munmap(self->rings[i].control, page_size() + self->data_bytes);
		close_fd(&self->rings[i].fd);
	}
	free(self->rings);
	self->rings = NULL;
	self->ring_count = 0;
}

static int open_rings(struct tlb *self, hwloc_const_bitmap_t cpus, struct error *err)
{
	struct perf_event_attr attr = {
		.type = self->cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = self->cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = (self->cycles ? NOMINAL_CYCLES_PER_S : NS_PER_S) / self->hz,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_user = 1,
		.pinned = 1, /* never multiplexed, or CPUs would not weigh the same */
	};

	for_each_id(cpu, cpus) {
		struct ring *ring = APPEND(self->rings, self->ring_count);
		void *mapping;

		ring->fd = perf_event_open(&attr, -1, cpu);
		if (ring->fd < 0)
			return perf_fail(err, errno, PARANOID_ALL_CPUS);
		mapping = mmap(NULL, page_size() + self->data_bytes, PROT_READ | PROT_WRITE,
		               MAP_SHARED, ring->fd, 0);
		if (mapping == MAP_FAILED) {
			(void)fail_errno(err, "cannot map a sample buffer");
			return with_remedy(
				err, "raise kernel.perf_event_mlock_kb, or lower run.perf_hz");
		}
		ring->control = mapping;
	}
	return 0;
}

/* Opens an event that is never enabled, and reads no further in kallsyms than its first address. */
static int probe(UNUSED const struct collector_target *target, struct error *err)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		                        .config = PERF_COUNT_SW_CPU_CLOCK,
		                        .disabled = 1 };
	auto_fd int fd = perf_event_open(&attr, -1, sched_getcpu());
	auto_file FILE *kallsyms = NULL;

	if (fd < 0)
		return perf_fail(err, errno, PARANOID_ALL_CPUS);
	kallsyms = fopen("/proc/kallsyms", "re");
	return kallsyms ? tlb_symbols_probe(kallsyms, err)
	                : fail_errno(err, "cannot read /proc/kallsyms");
}

static int open_tlb(void *state, const struct collector_target *target, struct error *err)
{
	struct tlb *self = state;
	auto_free char *online = kfile_read("", "/sys/devices/system/cpu/online");
	auto_bitmap hwloc_bitmap_t cpus = idset_new();
	auto_file FILE *kallsyms = NULL;

	if (!online || !idset_parse(cpus, online) || hwloc_bitmap_iszero(cpus))
		return fail_host(err, "cannot read which CPUs are online");
	self->hz = collector_perf_hz(target->perf_hz, (uint64_t)hwloc_bitmap_weight(cpus));
	for (self->data_bytes = page_size(); self->data_bytes < self->hz * SAMPLE_BYTES;)
		self->data_bytes *= 2;

	self->cycles = true;
	if (open_rings(self, cpus, err) < 0) {
		close_rings(self);
		self->cycles = false;
		TRY(open_rings(self, cpus, err));
	}
	kallsyms = fopen("/proc/kallsyms", "re");
	return kallsyms ? tlb_symbols_load(&self->symbols, kallsyms, err)
	                : fail_errno(err, "cannot read /proc/kallsyms");
}

static void count_record(struct tlb *self, const struct perf_event_header *header)
{
	const struct sample_record *sample = (const void *)header;
	unsigned int kinds;

	if (header->type == PERF_RECORD_LOST)
		self->lost += ((const struct lost_record *)(const void *)header)->count;
	if (header->type == PERF_RECORD_THROTTLE)
		self->throttles++;
	if (header->type != PERF_RECORD_SAMPLE)
		return;
	kinds = tlb_symbols_classify(&self->symbols, sample->chain, sample->depth);
	if (sample->pid == 0 && !kinds)
		self->idle++;
	else
		self->busy++;
	self->flush += (kinds & FRAME_FLUSH) != 0;
}

static void drain(struct tlb *self, struct perf_event_mmap_page *control)
{
	const char *data = (const char *)control + page_size();
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];

	self->overflowed |= head - control->data_tail > self->data_bytes * 3 / 4;
	for (uint64_t tail = control->data_tail; tail < head;) {
		size_t at = tail & (self->data_bytes - 1), before_wrap = self->data_bytes - at;
		const struct perf_event_header *header = (const void *)(data + at);

		tail += header->size;
		if (header->size > before_wrap) {
			memcpy(whole, header, before_wrap);
			memcpy((char *)whole + before_wrap, data, header->size - before_wrap);
			header = (const void *)whole;
		}
		count_record(self, header);
	}
	__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

static void tick(void *state)
{
	struct tlb *self = state;

	for (size_t i = 0; i < self->ring_count; i++)
		drain(self, self->rings[i].control);
}

static int check_rings(struct tlb *self, struct error *err)
{
	uint64_t count;

	/* A loss is reported with the next sample that fits; it belongs before this edge. */
	if (self->overflowed) {
		clock_sleep_ns(3 * NS_PER_S / self->hz);
		tick(self);
		self->overflowed = false;
	}
	/* A pinned event that found no free counter goes silent, and reads as end of file. */
	for (size_t i = 0; i < self->ring_count; i++) {
		if (read(self->rings[i].fd, &count, sizeof(count)) != sizeof(count)) {
			(void)fail_host(err, "a CPU had no free hardware counter for sampling");
			return with_remedy(err, "stop other programs that use perf");
		}
	}
	return 0;
}

static int read_tlb(void *state, UNUSED const struct collector_target *target, enum reading reading,
                    json_t *out, struct error *err)
{
	struct tlb *self = state;

	tick(self);
	if (reading == READING_EDGE)
		TRY(check_rings(self, err));
	doc_set_count(out, "busy_samples", self->busy);
	doc_set_count(out, "flush_samples", self->flush);
	if (reading == READING_SAMPLE)
		return 0;
	doc_set_count(out, "idle_samples", self->idle);
	doc_set_count(out, "lost_samples", self->lost);
	doc_set_count(out, "throttles", self->throttles);
	doc_set_text(out, "event", "%s", self->cycles ? "cycles" : "cpu-clock");
	if (!self->cycles)
		doc_set_count(out, "period_ns", NS_PER_S / self->hz);
	return 0;
}

static void close_tlb(void *state)
{
	struct tlb *self = state;

	close_rings(self);
	tlb_symbols_free(&self->symbols);
}

const struct collector tlb_collector = {
	.name = "tlb",
	.help = "Call-chain samples of all CPUs, and those among them in a TLB flush",
	.privileged = true,
	.state_size = sizeof(struct tlb),
	.live_only = true,
	.probe = probe,
	.open = open_tlb,
	.tick = tick,
	.read = read_tlb,
	.close = close_tlb,
};
