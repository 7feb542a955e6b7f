#include "mechanisms/damon_sysfs.h"

#include <inttypes.h>

#include "base/clock.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/machine.h"
#include "sys/memory/frames.h"
#include "sys/memory/zoneinfo.h"
#include "sys/mounts.h"
#include "sys/process/cgroup.h"

#define THREAD DAMON_FOLDER "/%d"
#define CONTEXT THREAD "/contexts/0"
#define SAMPLES_PER_INTERVAL 20
#define REGIONS_MIN 50 /* of each thread */
#define REGIONS_MAX 500
#define STAT_SWITCH "/sys/module/damon_stat/parameters/enabled"
#define GOAL_TARGET 10000
#define BUSY_TRIES 400
#define BUSY_PAUSE_NS (5 * NS_PER_MS)

/* Each is also the number of its thread. */
enum direction {
	DOWN,
	UP,
	DIRECTIONS,
};

/* Which actions a kernel has shows only once a scheme exists, and looking must change nothing. */
enum damon_state damon_probe(const char *root)
{
	if (!kfile_exists(root, DAMON_COUNT_FILE) || !machine_kernel_is_at_least(root, "6.11"))
		return DAMON_ABSENT;
	return kfile_exists(root, THREAD "/state", 0) ? DAMON_TAKEN : DAMON_FREE;
}

/* DAMON's files do not wait for its lock, which a running thread takes at every sample. */
static int write_when_free(const char *path, const char *value, struct error *err)
{
	int result = kfile_write(path, value, err);

	for (int tries = 1; result == -EBUSY && tries < BUSY_TRIES; tries++) {
		clock_sleep_ns(BUSY_PAUSE_NS);
		result = kfile_write(path, value, err);
	}
	return result;
}

/* `settings` is lines of "file=value", written in turn: a count makes the folders that follow. */
static PRINTF(3) int configure(const char *folder, struct error *err, const char *settings, ...)
{
	auto_free char *text = FORMATTED(settings);

	for_each_line(line, text) {
		char *value = line;
		auto_free char *path = xasprintf("%s/%s", folder, strsep(&value, "="));

		TRY(write_when_free(path, value, err));
	}
	return 0;
}

static hwloc_const_bitmap_t sources_of(const struct damon_request *request, enum direction way)
{
	return way == UP ? request->slow_nodes : request->fast_nodes;
}

static hwloc_const_bitmap_t targets_of(const struct damon_request *request, enum direction way)
{
	return way == UP ? request->fast_nodes : request->slow_nodes;
}

/* A scheme has one target and one quota, so there are enough for every node on either side. */
static int scheme_count(const struct damon_request *request)
{
	return MAX(hwloc_bitmap_weight(request->fast_nodes),
	           hwloc_bitmap_weight(request->slow_nodes));
}

/* The address at which `part` of `parts` equal shares of the ranges begins. */
static uint64_t part_start(const struct frame_ranges *ranges, int part, int parts)
{
	uint64_t bytes = 0;

	for_each(range, ranges->items, ranges->count)
		bytes += range->end - range->start;
	bytes = bytes / page_size() * (uint64_t)part / (uint64_t)parts * page_size();
	for_each(range, ranges->items, ranges->count) {
		if (bytes < range->end - range->start)
			return range->start + bytes;
		bytes -= range->end - range->start;
	}
	return ranges->items[ranges->count - 1].end;
}

/*
 * A filter leaves out what matches, or with N what does not. On Linux 6.12 an address filter with N
 * leaves out every page, so two with Y fence the part in. Regions mix hot and cold pages, so the
 * last filter asks each page. From 6.15 the two kinds of filter have a folder each.
 */
static int add_filters(const char *scheme, struct frame_range part, const char *cgroup,
                       enum direction way, struct error *err)
{
	bool is_split = kfile_exists("", "%s/core_filters", scheme);
	auto_free char *by_address =
		xasprintf("%s/%s", scheme, is_split ? "core_filters" : "filters");
	auto_free char *by_page = xasprintf("%s/%s", scheme, is_split ? "ops_filters" : "filters");
	int first = is_split ? 0 : 2;

	TRY(configure(by_page, err, "nr_filters=%d", first + 2));
	if (is_split)
		TRY(configure(by_address, err, "nr_filters=2"));
	TRY(configure(by_address, err,
	              "0/type=addr\n0/matching=Y\n0/addr_end=%" PRIu64 "\n"
	              "1/type=addr\n1/matching=Y\n1/addr_start=%" PRIu64 "\n1/addr_end=%" PRId64,
	              part.start, part.end, INT64_MAX));
	TRY(configure(by_page, err, "%d/type=memcg\n%d/matching=N\n%d/memcg_path=%s", first, first,
	              first, cgroup));
	return configure(by_page, err, "%d/type=young\n%d/matching=%s", first + 1, first + 1,
	                 way == UP ? "N" : "Y");
}

/* With no priorities, the quota goes round all regions in turn. */
static int add_scheme(const char *scheme, const struct damon_tuning *tuning, enum direction way,
                      int target, struct error *err)
{
	uint64_t interval_ms = tuning->interval_ns / NS_PER_MS;

	TRY(configure(scheme, err,
	              "action=%s\n"
	              "target_nid=%d\n"
	              "quotas/ms=%.0f\n"
	              "quotas/reset_interval_ms=%" PRIu64 "\n"
	              "access_pattern/sz/max=%" PRIu64 "\n"
	              "access_pattern/age/max=%u",
	              way == UP ? "migrate_hot" : "migrate_cold", target,
	              ceil(tuning->cpu_share * (double)interval_ms), interval_ms, UINT64_MAX,
	              UINT32_MAX));
	if (tuning->has_goal)
		TRY(configure(scheme, err,
		              "quotas/goals/nr_goals=1\n"
		              "quotas/goals/0/target_metric=user_input\n"
		              "quotas/goals/0/target_value=%d",
		              GOAL_TARGET));
	if (way == UP)
		return configure(scheme, err,
		                 "access_pattern/nr_accesses/min=1\n"
		                 "access_pattern/nr_accesses/max=%u",
		                 UINT32_MAX);
	return configure(scheme, err, "access_pattern/age/min=%" PRIu64,
	                 divide_up(tuning->cold_age_ns, tuning->interval_ns));
}

/* The memory is shared out equally among the schemes, whose targets take turns. */
static int add_schemes(const struct damon_request *request, enum direction way,
                       const struct frame_ranges *ranges, const char *cgroup, struct error *err)
{
	int count = scheme_count(request), target = -1;

	TRY(configure(DAMON_FOLDER, err, "%d/contexts/0/schemes/nr_schemes=%d", way, count));
	for (int i = 0; i < count; i++) {
		auto_free char *scheme = xasprintf(CONTEXT "/schemes/%d", way, i);
		const struct frame_range part = { part_start(ranges, i, count),
			                          part_start(ranges, i + 1, count) };

		target = idset_next_in_ring(targets_of(request, way), target);
		TRY(add_scheme(scheme, &request->tuning, way, target, err));
		TRY(add_filters(scheme, part, cgroup, way, err));
	}
	return 0;
}

static void ranges_free(struct frame_ranges *ranges)
{
	free(ranges->items);
}

/* A balloon is not watched: its pages would use up the quota, only for a filter to drop them. */
static int add_context(const struct damon_request *request, enum direction way, const char *cgroup,
                       struct error *err)
{
	CLEANUP(ranges_free) struct frame_ranges ranges = { 0 };
	auto_free char *context = xasprintf(CONTEXT, way);
	uint64_t interval_us = request->tuning.interval_ns / 1000;

	TRY(frames_find_unlocked("", sources_of(request, way), &ranges, err));
	if (!ranges.count)
		return fail_host(err,
		                 "all of a tier's memory is locked, so DAMON has nothing to move");
	TRY(configure(DAMON_FOLDER, err, "%d/contexts/nr_contexts=1", way));
	TRY(configure(context, err,
	              "operations=paddr\n"
	              "targets/nr_targets=1\n"
	              "targets/0/regions/nr_regions=%zu\n"
	              "monitoring_attrs/intervals/sample_us=%" PRIu64 "\n"
	              "monitoring_attrs/intervals/aggr_us=%" PRIu64 "\n"
	              "monitoring_attrs/nr_regions/min=%d\n"
	              "monitoring_attrs/nr_regions/max=%zu",
	              ranges.count, interval_us / SAMPLES_PER_INTERVAL, interval_us, REGIONS_MIN,
	              REGIONS_MAX + ranges.count));
	for (size_t i = 0; i < ranges.count; i++)
		TRY(configure(context, err,
		              "targets/0/regions/%zu/start=%" PRIu64 "\n"
		              "targets/0/regions/%zu/end=%" PRIu64,
		              i, ranges.items[i].start, i, ranges.items[i].end));
	return add_schemes(request, way, &ranges, cgroup, err);
}

/*
 * When its target is full, DAMON of Linux 6.17 to 7.2 takes a page from any node, even the one that
 * it is moving from, and counts that as a move. In a cpuset of its targets alone, it cannot.
 */
static int start_thread(enum direction way, const char *cpuset, struct error *err)
{
	auto_free char *pid = NULL;

	if (configure(DAMON_FOLDER, err, "%d/state=on", way) < 0)
		return with_remedy(err, "turn off the kernel's DAMON modules, such as "
		                        "damon_reclaim, and run outside a cgroup namespace");
	for (int tries = 1; !(pid = kfile_read("", THREAD "/pid", way)) && tries < BUSY_TRIES;
	     tries++)
		clock_sleep_ns(BUSY_PAUSE_NS);
	return configure(cpuset, err, "cgroup.procs=%s", pid ?: "unknown");
}

/* Some distributions run damon_stat by default, and no other DAMON thread can start beside it. */
static int pause_statistics(struct journal *journal, struct error *err)
{
	auto_free char *state = knob_read("", STAT_SWITCH);

	return text_same(state, "Y") ? journal_set_knob(journal, STAT_SWITCH, "N", err) : 0;
}

int damon_start(const struct damon_request *request, struct journal *journal, struct error *err)
{
	auto_mount struct mount mount = mounts_of_type("", "cgroup2");
	const char *cgroup =
		request->cgroup && mount.point ? text_after(request->cgroup, mount.point) : NULL;
	auto_words struct words cpusets = { 0 };

	if (damon_probe("") != DAMON_FREE || !cgroup)
		return fail_host(err, "DAMON or cgroup2 changed after the run was planned");
	TRY(pause_statistics(journal, err));
	for (enum direction way = DOWN; way < DIRECTIONS; way++) {
		words_add(&cpusets, "%s-damon-%s", request->cgroup, way == UP ? "up" : "down");
		TRY(cgroup_create_at(journal, cpusets.items[way], targets_of(request, way), err));
	}
	TRY(journal_record_kind(journal, &damon_undoer, DAMON_FOLDER, "", err));
	TRY(configure(DAMON_FOLDER, err, "nr_kdamonds=%d", DIRECTIONS));
	for (enum direction way = DOWN; way < DIRECTIONS; way++)
		TRY(add_context(request, way, cgroup, err));
	for (enum direction way = DOWN; way < DIRECTIONS; way++)
		TRY(start_thread(way, cpusets.items[way], err));
	return 0;
}

/*
 * The kernel can read a node's free share itself, but of the whole node. Where a balloon holds most
 * of that, the share hardly moves and a quota would never grow. So it is told the tier's.
 */
int damon_report_free_memory(const struct damon_request *request, struct error *err)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	double free_part = 0;

	TRY(zoneinfo_read("", &info, err));
	for_each_id(node, request->fast_nodes)
		free_part += (double)zoneinfo_free_bytes(&info, node) /
		             (request->tuning.free_share * (double)request->fast_bytes);
	for (enum direction way = DOWN; way < DIRECTIONS; way++) {
		/* Below 1 the quota grows. Promotion may use half the room, so neither stalls. */
		double reached = way == UP ? 2 - 2 * free_part : free_part;
		auto_free char *context = xasprintf(CONTEXT, way);

		for (int i = 0; i < scheme_count(request); i++)
			TRY(configure(context, err, "schemes/%d/quotas/goals/0/current_value=%.0f",
			              i, GOAL_TARGET * fmin(fmax(reached, 0), 2)));
		TRY(configure(DAMON_FOLDER, err, "%d/state=commit_schemes_quota_goals", way));
	}
	return 0;
}

int damon_read(const struct damon_request *request, uint64_t *hot_bytes, uint64_t *cold_bytes,
               struct error *err)
{
	*hot_bytes = *cold_bytes = 0;
	for (enum direction way = DOWN; way < DIRECTIONS; way++) {
		TRY(configure(DAMON_FOLDER, err, "%d/state=update_schemes_stats", way));
		for (int i = 0; i < scheme_count(request); i++) {
			double bytes =
				kfile_number("", CONTEXT "/schemes/%d/stats/sz_applied", way, i);

			if (isnan(bytes))
				return fail_host(err,
				                 "DAMON's schemes were changed during the trial");
			*(way == UP ? hot_bytes : cold_bytes) += (uint64_t)bytes;
		}
	}
	return 0;
}

int damon_remove(struct error *err)
{
	if (!kfile_exists("", THREAD "/state", 0))
		return 0;
	/* This fails for a thread that is not running. If one still is, so does the last step. */
	for (enum direction way = DOWN; way < DIRECTIONS; way++)
		configure(DAMON_FOLDER, err, "%d/state=off", way);
	return configure(DAMON_FOLDER, err, "nr_kdamonds=0");
}

static int undo(UNUSED const char *path, UNUSED const char *value, struct error *err)
{
	return damon_remove(err);
}

const struct undoer damon_undoer = { "damon", undo };
