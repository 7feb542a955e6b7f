#include "run/trial/quiet.h"

#include "sys/kfile.h"

#define QUIET_NS (20 * NS_PER_MS)
#define QUIET_WAIT_NS NS_PER_S
#define QUIET_WAITS_MAX 30
#define SETBACKS_MAX 3

static bool falls_quiet(struct run *run)
{
	static const char *const moving[] = { "pswpout", "pgmigrate_success", "pgscan_kswapd",
		                              NULL };
	uint64_t deadline_ns = clock_now_ns() + QUIET_WAIT_NS;
	auto_json json_t *before = NULL;
	struct error ignored;

	while (clock_now_ns() < deadline_ns) {
		auto_json json_t *now = json_object();
		struct block_counts block = { 0 };

		kfile_read_pairs("", "/proc/vmstat", moving, now, &ignored);
		if (run->storage)
			storage_read_counts("", run->storage, &block, &ignored);
		if (json_equal(before, now) && !block.in_flight)
			return true;
		json_decref(before);
		before = TAKE(now);
		sampler_tick(&run->sampler);
		clock_sleep_ns(QUIET_NS);
	}
	return false;
}

/* A backlog grows while reclaim is still queueing pages, and stands still while the drive stalls.
 * But another program's writes need not end. */
bool quiet_is_worth_awaiting(struct backlog *backlog, double pages)
{
	backlog->setbacks += backlog->pages > 0 && pages >= backlog->pages;
	backlog->pages = pages;
	return pages > 0 && backlog->setbacks <= SETBACKS_MAX;
}

int quiet_await(struct run *run, struct error *err)
{
	struct backlog backlog = { 0 };

	guard_watch(&run->guard, NULL, NULL);
	for (int waits = 0; waits < QUIET_WAITS_MAX && !falls_quiet(run); waits++) {
		double left = kfile_field("", "nr_writeback ", "/proc/vmstat");

		TRY(guard_check(&run->guard, err));
		if (!quiet_is_worth_awaiting(&backlog, left))
			break;
	}
	return 0;
}
