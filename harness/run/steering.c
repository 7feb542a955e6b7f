#include "run/steering.h"

#include <inttypes.h>

#include "control/tmo.h"
#include "sys/kfile.h"

/* A write to memory.reclaim blocks, and no guard is checked meanwhile. */
#define RECLAIM_SLICE_BYTES (4 * MIB)
#define RECLAIM_TIME_MAX_NS (50 * NS_PER_MS)

static int decide_reclaim(struct steering *self, uint64_t now_ns, struct error *err)
{
	/* The first total is that of the line "some". */
	double stall_us = kfile_field("", "total=", "%s/memory.pressure", self->cgroup);
	double usage_bytes = kfile_number("", "%s/memory.current", self->cgroup);

	if (isnan(stall_us + usage_bytes))
		return fail_host(err, "tmo cannot read the pressure and memory of %s",
		                 self->cgroup);
	if (self->tmo_ns)
		self->reclaim_due_bytes = tmo_reclaim_bytes(
			&self->policy->tmo, usage_bytes,
			(stall_us - self->stall_us) * 1e3 / (double)(now_ns - self->tmo_ns));
	self->stall_us = stall_us;
	self->tmo_ns = now_ns;
	return 0;
}

static int run_tmo(struct steering *self, struct error *err)
{
	auto_free char *path = xasprintf("%s/memory.reclaim", self->cgroup);
	uint64_t now_ns = clock_now_ns();

	if (!self->tmo_ns || now_ns - self->tmo_ns >= self->policy->tmo.interval_ns)
		TRY(decide_reclaim(self, now_ns, err));
	while (self->reclaim_due_bytes >= page_size() &&
	       clock_now_ns() - now_ns < RECLAIM_TIME_MAX_NS) {
		uint64_t bytes = MIN(self->reclaim_due_bytes, RECLAIM_SLICE_BYTES);
		auto_free char *amount = xasprintf("%" PRIu64, bytes);
		int result = kfile_write(path, amount, err);

		/* EAGAIN: the kernel found less than that to take. */
		if (result < 0 && result != -EAGAIN)
			return with_remedy(err, "tmo needs Linux 5.19 or later");
		self->reclaim_asked_bytes += bytes;
		self->reclaim_due_bytes = result < 0 ? 0 : self->reclaim_due_bytes - bytes;
	}
	return 0;
}

static int run_throttle(struct steering *self, struct error *err)
{
	uint64_t now_ns = clock_now_ns();
	double seconds = (double)(now_ns - self->throttle_ns) / 1e9;
	struct block_counts block;

	TRY(storage_read_counts("", self->storage, &block, err));
	/* By Little's law, the time that writes spent queued, for each second, is the mean queue.
	 */
	if (self->throttle_ns && seconds > 0)
		self->throttle = throttle_next(
			self->throttle, &self->policy->throttle,
			(uint32_t)(block.write_ms - self->block.write_ms) / 1e3 / seconds,
			(double)(block.write_bytes - self->block.write_bytes) / seconds, seconds);
	self->progress->pause_share = self->throttle.pause_share;
	self->block = block;
	self->throttle_ns = now_ns;
	return 0;
}

int steering_tick(struct steering *self, struct error *err)
{
	uint64_t before_ns;
	int result = 0;

	if (!policy_has_controller(self->policy))
		return 0;
	before_ns = clock_cpu_ns();
	if (self->policy->tmo.on)
		result = run_tmo(self, err);
	if (self->policy->throttle.on && result == 0)
		result = run_throttle(self, err);
	self->cpu_ns += clock_cpu_ns() - before_ns;
	return result;
}

void steering_read(const struct steering *self, json_t *reading)
{
	json_t *control = doc_object(reading, "control");

	doc_set_count(control, "reclaim_asked_bytes", self->reclaim_asked_bytes);
	doc_set_count(control, "paused_ns", self->progress->paused_ns);
	doc_set_count(control, "cpu_ns", self->cpu_ns);
}
