#include "run/trial/steering.h"

#include <inttypes.h>

#include "mechanisms/tmo.h"
#include "sys/kfile.h"

/* A write to memory.reclaim blocks, and no guard is checked meanwhile. */
#define RECLAIM_SLICE_BYTES (4 * MIB)
#define RECLAIM_TIME_MAX_NS (50 * NS_PER_MS)

static int decide_reclaim(struct steering *steering, uint64_t now_ns, struct error *err)
{
	/* The first total is that of the line "some". */
	double stall_us = kfile_field("", "total=", "%s/memory.pressure", steering->cgroup);
	double usage_bytes = kfile_number("", "%s/memory.current", steering->cgroup);

	if (isnan(stall_us + usage_bytes))
		return fail_host(err, "tmo cannot read the pressure and memory of %s",
		                 steering->cgroup);
	if (steering->tmo_ns)
		steering->reclaim_due_bytes =
			tmo_reclaim_bytes(&steering->policy->tmo, usage_bytes,
		                          (stall_us - steering->stall_us) * 1e3 /
		                                  (double)(now_ns - steering->tmo_ns));
	steering->stall_us = stall_us;
	steering->tmo_ns = now_ns;
	return 0;
}

static int run_tmo(struct steering *steering, struct error *err)
{
	auto_free char *path = xasprintf("%s/memory.reclaim", steering->cgroup);
	uint64_t now_ns = clock_now_ns();

	if (!steering->tmo_ns || now_ns - steering->tmo_ns >= steering->policy->tmo.interval_ns)
		TRY(decide_reclaim(steering, now_ns, err));
	while (steering->reclaim_due_bytes >= page_size() &&
	       clock_now_ns() - now_ns < RECLAIM_TIME_MAX_NS) {
		uint64_t bytes = MIN(steering->reclaim_due_bytes, RECLAIM_SLICE_BYTES);
		auto_free char *amount = xasprintf("%" PRIu64, bytes);
		int result = kfile_write(path, amount, err);

		/* EAGAIN: the kernel found less than that to take. */
		if (result < 0 && result != -EAGAIN)
			return with_remedy(err, "tmo needs Linux 5.19 or later");
		steering->reclaim_asked_bytes += bytes;
		steering->reclaim_due_bytes = result < 0 ? 0 : steering->reclaim_due_bytes - bytes;
	}
	return 0;
}

static int run_throttle(struct steering *steering, struct error *err)
{
	uint64_t now_ns = clock_now_ns();
	double seconds = (double)(now_ns - steering->throttle_ns) / 1e9;
	struct block_counts block;

	TRY(storage_read_counts("", steering->storage, &block, err));
	/* By Little's law, the time that writes spent queued in each second is the mean queue. */
	if (steering->throttle_ns && seconds > 0)
		steering->throttle = throttle_next(
			steering->throttle, &steering->policy->throttle,
			(uint32_t)(block.write_ms - steering->block.write_ms) / 1e3 / seconds,
			(double)(block.write_bytes - steering->block.write_bytes) / seconds,
			seconds);
	steering->progress->pause_share = steering->throttle.pause_share;
	steering->block = block;
	steering->throttle_ns = now_ns;
	return 0;
}

static void add_routes(struct damon_route **routes, size_t *count, hwloc_const_bitmap_t from,
                       hwloc_const_bitmap_t to, bool hot)
{
	int target = -1;

	for_each_id(node, from) {
		target = hwloc_bitmap_next(to, target) >= 0 ? hwloc_bitmap_next(to, target)
		                                            : hwloc_bitmap_first(to);
		*APPEND(*routes, *count) = (struct damon_route){ node, target, hot };
	}
}

static int start_damon(struct steering *steering, struct error *err)
{
	const struct damon_options *options = &steering->policy->damon;
	hwloc_const_bitmap_t fast = steering->nodes->of[TIER_FAST],
			     slow = steering->nodes->of[TIER_SLOW];
	struct damon_route *routes = NULL;
	struct damon_request request;
	size_t count = 0;
	int result;

	add_routes(&routes, &count, fast, slow, false);
	add_routes(&routes, &count, slow, fast, true);
	request = (struct damon_request){ routes,
		                          count,
		                          steering->cgroup,
		                          options->interval_ns,
		                          options->cold_age_ns,
		                          options->cpu_share };
	result = damon_start(&request, steering->journal, err);
	if (result == 0)
		steering->damon = request;
	else
		free(routes);
	return result;
}

int steering_refresh(struct steering *steering, struct error *err)
{
	return steering->damon.routes ? damon_read(&steering->damon, &steering->damon_up_bytes,
	                                           &steering->damon_down_bytes, err)
	                              : 0;
}

void steering_stop(struct steering *steering)
{
	struct error left_to_the_journal;

	if (steering->damon.routes)
		damon_remove(&left_to_the_journal);
	free((void *)steering->damon.routes);
	steering->damon = (struct damon_request){ 0 };
}

int steering_tick(struct steering *steering, struct error *err)
{
	uint64_t before_ns;
	int result = 0;

	if (!policy_has_controller(steering->policy))
		return 0;
	before_ns = clock_cpu_ns();
	if (steering->policy->damon.on && !steering->damon.routes)
		result = start_damon(steering, err);
	if (steering->policy->tmo.on && result == 0)
		result = run_tmo(steering, err);
	if (steering->policy->throttle.on && result == 0)
		result = run_throttle(steering, err);
	steering->cpu_ns += clock_cpu_ns() - before_ns;
	return result;
}

void steering_read(const struct steering *steering, json_t *reading)
{
	json_t *control = doc_object(reading, "control");

	doc_set_count(control, "reclaim_asked_bytes", steering->reclaim_asked_bytes);
	doc_set_count(control, "paused_ns", steering->progress->paused_ns);
	doc_set_count(control, "cpu_ns", steering->cpu_ns);
	if (steering->policy->damon.on) {
		doc_set_count(control, "damon", 1);
		doc_set_count(control, "damon_down_bytes", steering->damon_down_bytes);
		doc_set_count(control, "damon_up_bytes", steering->damon_up_bytes);
	}
}
