/* Remote TLB flushes, from the TLB row of /proc/interrupts. */
#include "base/clock.h"
#include "collectors/collectors.h"
#include "sys/kfile.h"

/* The kernel's counts are 32 bits for each CPU and wrap; `total` does not. */
struct interrupts {
	uint32_t *last;
	size_t cpu_count;
	uint64_t total;
};

static int accumulate(struct interrupts *self, char *columns, struct error *err)
{
	bool first = !self->cpu_count;
	size_t cpu = 0;

	for (char *end;; cpu++, columns = end) {
		uint64_t count = strtoull(columns, &end, 10);

		if (end == columns)
			break;
		if (first)
			(void)APPEND(self->last, self->cpu_count);
		if (cpu < self->cpu_count) {
			self->total += first ? count : (uint32_t)(count - self->last[cpu]);
			self->last[cpu] = (uint32_t)count;
		}
	}
	return cpu == self->cpu_count
	               ? 0
	               : fail_host(err, "a CPU went online or offline during the trial");
}

static int read_interrupts(void *state, const struct collector_target *target,
                           UNUSED enum reading reading, json_t *out, struct error *err)
{
	struct interrupts *self = state;
	auto_free char *text = kfile_read(target->root, "/proc/interrupts");

	if (!text)
		return fail_errno(err, "cannot read /proc/interrupts");
	for_each_line(line, text) {
		char *columns = (char *)text_after(text_trim(line), "TLB:");

		if (columns) {
			TRY(accumulate(self, columns, err));
			doc_set_count(out, "tlb", self->total);
			return 0;
		}
	}
	doc_set_number(out, "tlb", NAN);
	(void)fail_host(
		err, "/proc/interrupts has no TLB row, because only x86 flushes TLBs by interrupt");
	return with_remedy(err, "use the metric tlb_flush_share instead");
}

static void detach(void *state)
{
	struct interrupts *self = state;

	free(self->last);
	*self = (struct interrupts){ 0 };
}

const struct collector interrupts_collector = {
	.name = "interrupts",
	.help = "TLB shootdowns received",
	/* The file is megabytes long on a large machine; this is often enough to see a wrap. */
	.min_interval_ns = 60 * NS_PER_S,
	.state_size = sizeof(struct interrupts),
	.read = read_interrupts,
	.detach = detach,
};
