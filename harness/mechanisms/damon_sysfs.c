#include "mechanisms/damon_sysfs.h"

#include <inttypes.h>

#include "base/clock.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/machine.h"
#include "sys/memory/zoneinfo.h"
#include "sys/mounts.h"

#define THREAD DAMON_FOLDER "/0"
#define CONTEXT THREAD "/contexts/0"
#define SAMPLES_PER_INTERVAL 20
#define REGIONS_MIN 100 /* most of the memory may be a balloon's, and must not hide the rest */
#define REGIONS_MAX 1000
#define STAT_SWITCH "/sys/module/damon_stat/parameters/enabled"
#define GOAL_TARGET 10000

/* Which actions a kernel has shows only once a scheme exists, and looking must change nothing. */
enum damon_state damon_probe(const char *root)
{
	if (!kfile_exists(root, DAMON_COUNT_FILE) || !machine_kernel_is_at_least(root, "6.11"))
		return DAMON_ABSENT;
	return kfile_exists(root, THREAD "/state") ? DAMON_TAKEN : DAMON_FREE;
}

/* `settings` is lines of "file=value", written in turn: a count makes the folders that follow. */
static PRINTF(3) int configure(const char *folder, struct error *err, const char *settings, ...)
{
	auto_free char *text = FORMATTED(settings);

	for_each_line(line, text) {
		char *value = line;
		auto_free char *path = xasprintf("%s/%s", folder, strsep(&value, "="));

		TRY(kfile_write(path, value, err));
	}
	return 0;
}

struct span {
	uint64_t start, end;
	size_t route;
};

static int by_start(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* Each route's node, from its first frame to its last, by rising address. */
static int find_spans(const struct damon_request *request, struct span *spans, struct error *err)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };

	TRY(zoneinfo_read("", &info, err));
	for (size_t r = 0; r < request->route_count; r++) {
		spans[r] = (struct span){ UINT64_MAX, 0, r };
		for_each(zone, info.zones, info.count) {
			if (zone->node != request->routes[r].from || !zone->managed)
				continue;
			spans[r].start = MIN(spans[r].start, zone->first_frame * info.page_bytes);
			spans[r].end = MAX(spans[r].end,
			                   (zone->first_frame + zone->spanned) * info.page_bytes);
		}
	}
	qsort(spans, request->route_count, sizeof(*spans), by_start);
	for (size_t r = 0; r < request->route_count; r++)
		if (!spans[r].end || (r && spans[r].start < spans[r - 1].end))
			return fail_host(err,
			                 "node %d has no range of physical addresses to itself, so "
			                 "DAMON cannot tell its pages from another node's",
			                 request->routes[spans[r].route].from);
	return 0;
}

/*
 * A filter leaves out what matches, or with N what does not. On Linux 6.12 an address filter with N
 * leaves out every page, so two with Y fence the node in. Regions mix hot and cold pages, so the
 * last filter asks each page. With no priorities, the quota goes round all regions in turn.
 */
static int add_scheme(const struct damon_request *request, struct span span, const char *cgroup,
                      struct error *err)
{
	const struct damon_route *route = &request->routes[span.route];
	auto_free char *scheme = xasprintf(CONTEXT "/schemes/%zu", span.route);
	const struct damon_tuning *tuning = &request->tuning;
	uint64_t interval_ms = tuning->interval_ns / NS_PER_MS;

	TRY(configure(scheme, err,
	              "action=%s\n"
	              "target_nid=%d\n"
	              "quotas/ms=%.0f\n"
	              "quotas/reset_interval_ms=%" PRIu64 "\n"
	              "access_pattern/sz/max=%" PRIu64 "\n"
	              "access_pattern/age/max=%u",
	              route->hot ? "migrate_hot" : "migrate_cold", route->to,
	              ceil(tuning->cpu_share * (double)interval_ms), interval_ms, UINT64_MAX,
	              UINT32_MAX));
	if (tuning->has_goal)
		TRY(configure(scheme, err,
		              "quotas/goals/nr_goals=1\n"
		              "quotas/goals/0/target_metric=user_input\n"
		              "quotas/goals/0/target_value=%d",
		              GOAL_TARGET));
	if (route->hot)
		TRY(configure(scheme, err,
		              "access_pattern/nr_accesses/min=1\n"
		              "access_pattern/nr_accesses/max=%u",
		              UINT32_MAX));
	else
		TRY(configure(scheme, err, "access_pattern/age/min=%" PRIu64,
		              divide_up(tuning->cold_age_ns, tuning->interval_ns)));
	TRY(configure(scheme, err,
	              "filters/nr_filters=4\n"
	              "filters/0/type=addr\n"
	              "filters/0/matching=Y\n"
	              "filters/0/addr_end=%" PRIu64 "\n"
	              "filters/1/type=addr\n"
	              "filters/1/matching=Y\n"
	              "filters/1/addr_start=%" PRIu64 "\n"
	              "filters/1/addr_end=%" PRId64,
	              span.start, span.end, INT64_MAX));
	return configure(scheme, err,
	                 "filters/2/type=memcg\n"
	                 "filters/2/matching=N\n"
	                 "filters/2/memcg_path=%s\n"
	                 "filters/3/type=young\n"
	                 "filters/3/matching=%s",
	                 cgroup, route->hot ? "N" : "Y");
}

/* Some distributions run damon_stat by default, and no other DAMON thread can start beside it. */
static int pause_statistics(struct journal *journal, struct error *err)
{
	auto_free char *state = knob_read("", STAT_SWITCH);

	return text_same(state, "Y") ? journal_set_knob(journal, STAT_SWITCH, "N", err) : 0;
}

int damon_start(const struct damon_request *request, struct journal *journal, struct error *err)
{
	auto_free struct span *spans = xcalloc(request->route_count, sizeof(*spans));
	auto_mount struct mount mount = mounts_of_type("", "cgroup2");
	const char *cgroup =
		request->cgroup && mount.point ? text_after(request->cgroup, mount.point) : NULL;
	uint64_t interval_us = request->tuning.interval_ns / 1000;

	if (damon_probe("") != DAMON_FREE || !cgroup)
		return fail_host(err, "DAMON or cgroup2 changed after the run was planned");
	TRY(find_spans(request, spans, err));
	TRY(pause_statistics(journal, err));
	TRY(journal_record_kind(journal, &damon_undoer, DAMON_FOLDER, "", err));
	TRY(configure(DAMON_FOLDER, err, "nr_kdamonds=1\n0/contexts/nr_contexts=1"));
	TRY(configure(CONTEXT, err,
	              "operations=paddr\n"
	              "targets/nr_targets=1\n"
	              "targets/0/regions/nr_regions=%zu\n"
	              "schemes/nr_schemes=%zu",
	              request->route_count, request->route_count));
	TRY(configure(CONTEXT "/monitoring_attrs", err,
	              "intervals/sample_us=%" PRIu64 "\nintervals/aggr_us=%" PRIu64 "\n"
	              "nr_regions/min=%d\nnr_regions/max=%d",
	              interval_us / SAMPLES_PER_INTERVAL, interval_us, REGIONS_MIN, REGIONS_MAX));
	for (size_t i = 0; i < request->route_count; i++) {
		TRY(configure(CONTEXT "/targets/0/regions", err,
		              "%zu/start=%" PRIu64 "\n%zu/end=%" PRIu64, i, spans[i].start, i,
		              spans[i].end));
		TRY(add_scheme(request, spans[i], cgroup, err));
	}
	if (configure(THREAD, err, "state=on") < 0)
		return with_remedy(err, "turn off DAMON's own modules, such as damon_reclaim, and "
		                        "run outside a cgroup namespace");
	return 0;
}

/*
 * The kernel can read a node's free share itself, but of the whole node. Where a balloon holds most
 * of that, the share hardly moves and a quota would never grow. So it is told the tier's.
 */
int damon_report_free_memory(const struct damon_request *request, struct error *err)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	const double wanted = request->tuning.free_share * (double)request->fast_node_bytes;

	TRY(zoneinfo_read("", &info, err));
	for (size_t r = 0; r < request->route_count; r++) {
		const struct damon_route *route = &request->routes[r];
		double free_part =
			(double)zoneinfo_free_bytes(&info, route->hot ? route->to : route->from) /
			wanted;
		/* Below 1 the quota grows. Promotion may use half the room, so each keeps the other
		 * going. */
		double reached = route->hot ? 2 - 2 * free_part : free_part;

		TRY(configure(CONTEXT, err, "schemes/%zu/quotas/goals/0/current_value=%.0f", r,
		              GOAL_TARGET * fmin(fmax(reached, 0), 2)));
	}
	return configure(THREAD, err, "state=commit_schemes_quota_goals");
}

int damon_read(const struct damon_request *request, uint64_t *hot_bytes, uint64_t *cold_bytes,
               struct error *err)
{
	TRY(configure(THREAD, err, "state=update_schemes_stats"));
	*hot_bytes = *cold_bytes = 0;
	for (size_t r = 0; r < request->route_count; r++) {
		double bytes = kfile_number("", CONTEXT "/schemes/%zu/stats/sz_applied", r);

		if (isnan(bytes))
			return fail_host(err, "DAMON's schemes were changed during the trial");
		*(request->routes[r].hot ? hot_bytes : cold_bytes) += (uint64_t)bytes;
	}
	return 0;
}

int damon_remove(struct error *err)
{
	if (!kfile_exists("", THREAD "/state"))
		return 0;
	/* This fails if it is not running. If it still is, so does the next. */
	configure(THREAD, err, "state=off");
	return configure(DAMON_FOLDER, err, "nr_kdamonds=0");
}

static int undo(UNUSED const char *path, UNUSED const char *value, struct error *err)
{
	return damon_remove(err);
}

const struct undoer damon_undoer = { "damon", undo };
