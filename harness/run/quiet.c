#include "run/quiet.h"

#include "sys/kfile.h"

#define QUIET_NS (20 * NS_PER_MS)
#define QUIET_WAIT_NS NS_PER_S
#define QUIET_WAITS_MAX 30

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

/* A slow drive gets more time while its backlog shrinks; another program's writes need not end. */
int quiet_await(struct run *run, struct error *err)
{
	double backlog = INFINITY;

	guard_watch(&run->guard, NULL, NULL);
	for (int waits = 0; waits < QUIET_WAITS_MAX && !falls_quiet(run); waits++) {
		double left = kfile_field("", "nr_writeback ", "/proc/vmstat");

		TRY(guard_check(&run->guard, err));
		if (!(left > 0 && left < backlog))
			break;
		backlog = left;
	}
	return 0;
}
