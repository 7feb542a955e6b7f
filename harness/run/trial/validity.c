#include "run/trial/validity.h"

#include "model/metrics/metric.h"

#define TIER_TOLERANCE 0.03
#define TIER_TOLERANCE_BYTES (6 * MIB)
#define LEAK_SHARE_MAX 0.10
#define NOISE_BYTES (4.0 * MIB)
#define WORKER_BYTES (4.0 * MIB)
#define BEHIND_SHARE_MAX 0.05
#define DRIFT_FLAGGED 0.10
#define DRIFT_MAX 0.25
#define DRIFT_NOISE_BYTES (24.0 * MIB)
#define BUSY_CORES_MIN 0.25
#define BUSY_SHARE_MIN 0.02
#define BUSY_NOISE_NS 0.2e9 /* the kernel counts in ticks */

struct evidence {
	const struct plan *plan;
	const struct plan_cell *cell;
	const json_t *manifest, *trial, *start, *begin, *end;
	struct mechanism_evidence mechanisms;
};

static double over_trial(const struct evidence *e, const char *metric)
{
	return metric_between(metric, e->manifest, e->start, e->end);
}

static double over_window(const struct evidence *e, const char *metric)
{
	return metric_between(metric, e->manifest, e->begin, e->end);
}

static double growth(const json_t *from, const json_t *to, const char *path)
{
	return doc_number(to, path) - doc_number(from, path);
}

static char *wrong_size(const struct evidence *e)
{
	for_each_tier(tier) {
		double asked = (double)e->cell->bytes[tier],
		       measured = doc_number(doc_get(e->trial, "tiers"),
		                             tier_key(tier, "_bytes").text);

		/* A pool of 0 is a closed node, which keeps the gap between its watermarks. */
		if (tier == TIER_POOL && asked == 0)
			continue;
		if (fabs(measured - asked) > fmax(TIER_TOLERANCE * asked, TIER_TOLERANCE_BYTES))
			return xasprintf("the %s tier had %s, not the %s asked for",
			                 tier_key(tier, "").text, units_bytes(measured).text,
			                 units_bytes(asked).text);
	}
	return NULL;
}

/* A balloon keeps its size in a trial, so what others take or free is the tier's loss or gain. */
static double drift_bytes(const struct evidence *e, enum tier tier)
{
	double bytes = growth(doc_get(e->trial, "tiers"), doc_get(e->trial, "tiers_after"),
	                      tier_key(tier, "_bytes").text);

	return isnan(bytes) ? 0 : bytes;
}

static bool is_drift(double bytes, double tolerance, uint64_t of_bytes)
{
	return fabs(bytes) > fmax(tolerance * (double)of_bytes, DRIFT_NOISE_BYTES);
}

/* Of all together: that demotion takes idle neighbours along is part of what a policy does. */
static char *wrong_size_after(const struct evidence *e)
{
	double bytes = 0;

	for_each_tier(tier)
		bytes += drift_bytes(e, tier);
	if (!is_drift(bytes, DRIFT_MAX, plan_cell_memory_bytes(e->cell)))
		return NULL;
	return xasprintf("the tiers drifted: other programs %s %s of them; use a quiet machine",
	                 bytes < 0 ? "took" : "gave up", units_bytes(fabs(bytes)).text);
}

/* Shares of the workload's pages. */
struct spread {
	double fast, slow, pool, swapped;
	double excused; /* the worker's own pages, beside a foreign program's */
	double closed;  /* on slow nodes that a balloon has filled */
	double elsewhere;
};

static struct spread spread_at(const struct evidence *e, const json_t *reading)
{
	const json_t *seen = doc_get(reading, "residency");
	double bytes = doc_number(seen, "bytes"), sampled = doc_number(seen, "sampled");
	struct spread spread = {
		.fast = metric_between("resident_fast_bytes", e->manifest, reading, reading) /
		        bytes,
		.slow = metric_between("resident_slow_bytes", e->manifest, reading, reading) /
		        bytes,
		.pool = metric_between("resident_pool_bytes", e->manifest, reading, reading) /
		        bytes,
		.swapped = doc_number(seen, "swapped") / sampled,
		.excused = e->cell->cell->type->is_foreign ? WORKER_BYTES / bytes : 0,
	};

	for_each_id(node, e->plan->nodes.other_slow) {
		auto_free char *path = xasprintf("nodes.%d", node);

		spread.closed +=
			e->plan->closes_other_slow ? (double)doc_count(seen, path) / sampled : 0;
	}
	spread.elsewhere = 1 - spread.fast - spread.slow - spread.pool - spread.swapped -
	                   spread.closed -
	                   (doc_number(seen, "untouched") + doc_number(seen, "unknown")) / sampled;
	return spread;
}

static char *wrong_by_mechanism(const struct evidence *e, const json_t *reading,
                                struct spread spread)
{
	const struct mechanism_residency seen = { doc_number(reading, "residency.bytes"),
		                                  spread.slow, spread.excused,
		                                  doc_text(e->trial, "unavailable.residency") };

	return mechanisms_why_misplaced(&e->mechanisms, &seen);
}

static char *wrong_place(const struct evidence *e, const json_t *reading)
{
	const struct policy *policy = &e->cell->cell->policy;
	struct spread spread = spread_at(e, reading);
	double placed = policy->placement == PLACEMENT_FAST ? spread.fast : spread.slow;

	/* Demotion can use the gap between a closed node's watermarks: no balloon fills it. */
	if (e->plan->confined &&
	    (spread.elsewhere > PAGES_STRAY_SHARE_MAX || spread.closed > LEAK_SHARE_MAX))
		return xasprintf("%s of the pages were on nodes outside the run",
		                 units_percent(spread.elsewhere + spread.closed).text);
	/* A page in the middle of a migration looks swapped too. */
	if (!e->plan->swap_bytes && spread.swapped > 0 && over_trial(e, "swap_out_bytes") > 0)
		return xasprintf("%s of the pages were in the machine's own swap; set tiers.ssd, "
		                 "or lower workload.size",
		                 units_percent(spread.swapped).text);
	if (policy->traits & TRAIT_OWNS_MEMORY)
		return wrong_by_mechanism(e, reading, spread);
	/* These ignore placement, so a policy that has both asks for pages to move. */
	if (policy->placement == PLACEMENT_FIRST_TOUCH || plan_cell_demotes(e->plan, e->cell) ||
	    (policy->traits & TRAIT_MOVES_PAGES))
		return NULL;
	if (isnan(placed))
		return xasprintf("the placement could not be verified: %s",
		                 doc_text(e->trial, "unavailable.residency"));
	if (policy->placement == PLACEMENT_INTERLEAVE)
		return wrong_by_mechanism(e, reading, spread);
	if (placed >= 1 - PAGES_STRAY_SHARE_MAX - spread.excused)
		return NULL;
	return xasprintf("only %s of the pages were in the %s tier, where they were placed",
	                 units_percent(placed).text, policy_placement_name(policy));
}

static char *wrong_node(const struct evidence *e, const json_t *reading)
{
	int node = e->cell->cell->pair.memory;
	auto_free char *path = xasprintf("residency.nodes.%d", node);
	double share = (double)doc_count(reading, path) / doc_number(reading, "residency.sampled");

	if (share >= 1 - PAGES_STRAY_SHARE_MAX ||
	    (isnan(share) && e->plan->machine->topology.node_count == 1))
		return NULL;
	if (isnan(share))
		return xasprintf("the placement could not be verified: %s",
		                 doc_text(e->trial, "unavailable.residency"));
	return xasprintf("only %s of the pages were on node %d, where they were placed",
	                 units_percent(share).text, node);
}

static char *wrong_places(const struct evidence *e)
{
	if (e->cell->cell->has_pair)
		return wrong_node(e, e->begin) ?: wrong_node(e, e->end);
	if (e->plan->observes || e->cell->cell->type->is_probe)
		return NULL;
	if (e->cell->cell->type->is_foreign)
		return wrong_place(e, doc_get(e->trial, "readings.fullest"));
	return wrong_place(e, e->begin) ?: wrong_place(e, e->end);
}

static char *wrong_by_worker(const struct evidence *e)
{
	return doc_get(e->trial, "worker.invalid") ? xstrdup(doc_text(e->trial, "worker.invalid"))
	                                           : NULL;
}

int validity_check_spill(const json_t *start, double other_used_bytes, struct error *err)
{
	double spilled = other_used_bytes - doc_number(start, "swaps.other_used_bytes");

	if (!(spilled > MIB))
		return 0;
	(void)fail_host(err, "%s went to another swap device", units_bytes(spilled).text);
	return with_remedy(err, "raise tiers.swap, and keep other swap below the highest priority");
}

static char *wrong_swap(const struct evidence *e)
{
	const char *zswap = policy_knob_value(&e->cell->cell->policy, "zswap_enabled");
	double other_bytes = fmax(doc_number(e->begin, "swaps.other_used_bytes"),
	                          doc_number(e->end, "swaps.other_used_bytes"));
	struct error err;

	if (!e->plan->swap_bytes)
		return NULL;
	if (validity_check_spill(e->start, other_bytes, &err) < 0)
		return error_line(&err);
	if (growth(e->start, e->end, "vmstat.zswpout") > 0 && !(zswap && text_equal(zswap, "y")))
		return xstrdup("zswap took pages, and the policy did not ask for it; add --set "
		               "policy.zswap_enabled=no");
	return NULL;
}

static void flag_traffic(const struct evidence *e, json_t *flags)
{
	double own_files = e->cell->cell->type->is_foreign ? over_window(e, "file_write_bytes") : 0;
	double load = doc_get(e->end, "background") ? over_window(e, "background_write_bytes") : 0;
	double other = over_window(e, "migrate_other_bytes"),
	       written = over_window(e, "ssd_write_bytes");
	double foreign = over_window(e, "ssd_other_write_bytes") - own_files - load,
	       smart = over_window(e, "smart_write_bytes");

	if (other > NOISE_BYTES && other > 0.2 * over_window(e, "migrate_bytes"))
		doc_set_text(flags, "other_migration",
		             "much migration was not between tiers, and is in no WAF; see "
		             "migrate_other_bytes");
	if (foreign > NOISE_BYTES && foreign > 0.05 * written)
		doc_set_text(flags, "other_writes",
		             "the drive took more writes than were swapped out or logged; another "
		             "writer or "
		             "a mirror is in its figures");
	if (fabs(smart - written) > NOISE_BYTES + 0.05 * written)
		doc_set_text(flags, "smart_disagrees",
		             "SMART and the block layer differ by more than 5%%; the drive's log "
		             "may lag");
	if (doc_number(e->end, "swaps.used_bytes") > doc_number(e->end, "swaps.size_bytes") / 2)
		doc_set_text(flags, "swap_half_full",
		             "swap was over half full, when the kernel rewrites clean pages; raise "
		             "tiers.swap");
}

static void flag_neighbours(const struct evidence *e, json_t *flags)
{
	double cores = over_window(e, "other_cpu_cores"),
	       swapped = over_window(e, "swap_out_bytes");
	double own = over_window(e, "cgroup_write_bytes");

	if (cores > fmax(BUSY_CORES_MIN,
	                 BUSY_SHARE_MIN * doc_number(e->manifest, "platform.cpus")) &&
	    cores * growth(e->begin, e->end, "time_ns") > BUSY_NOISE_NS)
		doc_set_text(flags, "busy",
		             "the machine was busy: other programs' CPU time is in the TLB "
		             "share, and may be in the times; see other_cpu_cores");
	if (swapped - own > fmax(NOISE_BYTES, 0.2 * swapped))
		doc_set_text(flags, "other_swap",
		             "other programs' pages were swapped out too, and are "
		             "in the drive's figures; see cgroup_write_bytes");
	for_each_tier(tier)
		if (is_drift(drift_bytes(e, tier), DRIFT_FLAGGED, e->cell->bytes[tier]))
			doc_set_text(flags, "tier_drift",
			             "a tier's size drifted by over 10%%, as other "
			             "programs' memory came, went or was demoted");
}

static size_t cpus_of(const struct evidence *e)
{
	size_t count = e->plan->nodes.cpu_count, cores;

	if (e->cell->cell->has_pair)
		free(nodes_cpus_of(&e->plan->nodes, &e->plan->machine->topology,
		                   e->cell->cell->pair.cpu, &count, &cores));
	return count;
}

static void flag_unsettled(const struct evidence *e, json_t *flags)
{
	if (mechanisms_why_unsettled(&e->mechanisms))
		doc_set_text(flags, "unsettled", "%s", mechanisms_why_unsettled(&e->mechanisms));
	else if (json_is_false(doc_get(e->trial, "warmup.settled")))
		doc_set_text(
			flags, "unsettled",
			"traffic had not settled when the warm-up gave up; raise run.warmup_max");
	else if (doc_flag(e->trial, "drifted"))
		doc_set_text(flags, "unsettled",
		             "traffic had not settled: it drifted within the window; warm up for "
		             "longer");
	else if (doc_get(e->trial, "warmup") && over_window(e, "swap_in_bytes") > NOISE_BYTES &&
	         metric_between("swap_in_bytes", e->manifest, e->start, e->begin) <
	                 metric_between("swapped_bytes", e->manifest, e->begin, e->begin))
		doc_set_text(flags, "unsettled",
		             "traffic had not settled: the warm-up read back less than was in "
		             "swap; warm up for longer");
}

static void flag_conditions(const struct evidence *e, json_t *flags)
{
	if (!e->cell->cell->type->is_probe)
		flag_unsettled(e, flags);
	if (policy_promotes(&e->cell->cell->policy) && over_trial(e, "promote_bytes") == 0)
		doc_set_text(flags, "no_promotion", "promotion was armed, but moved nothing");
	if (e->plan->confined && spread_at(e, e->end).closed > PAGES_STRAY_SHARE_MAX)
		doc_set_text(flags, "leaked",
		             "over 2%% of the pages were demoted to a slow node outside the run");
	if (e->cell->spec.threads > cpus_of(e))
		doc_set_text(flags, "shared_cpus",
		             "there were more threads than CPUs, so times include waiting for one");
	if (doc_number(e->trial, "behind_ns") >
	    BEHIND_SHARE_MAX * growth(e->begin, e->end, "work.run_ns"))
		doc_set_text(flags, "behind",
		             "it could not keep up with workload.rate, so step times grow with "
		             "the window's length; lower the rate");
	if (growth(e->begin, e->end, "tlb.throttles") > 0)
		doc_set_text(flags, "sampling_throttled",
		             "the kernel throttled call-chain sampling; lower run.perf_hz");
	if (e->cell->spec.huge_pages == HUGE_PAGES_YES &&
	    doc_number(e->trial, "worker.huge_page_bytes") <
	            0.5 * fmin((double)e->cell->spec.bytes,
	                       (double)plan_cell_memory_bytes(e->cell)))
		doc_set_text(
			flags, "few_huge_pages",
			"huge pages were asked for, but hold under half of the workload's memory");
}

/* Over the whole trial: promotion, for one, does its work early and then dies down. */
static bool acted(const struct evidence *e)
{
	const struct policy *policy = &e->cell->cell->policy;
	const char *balancing = policy_knob_value(policy, "numa_balancing");
	bool migrated = over_trial(e, "migrate_bytes") > 0;

	if (mechanisms_activity(&e->mechanisms) != ACTIVITY_UNKNOWN)
		return mechanisms_activity(&e->mechanisms) == ACTIVITY_ACTED;
	if (policy->placement != PLACEMENT_FIRST_TOUCH)
		return true;
	if (policy->knob_count &&
	    (plan_cell_demotes(e->plan, e->cell) || (balancing && !text_equal(balancing, "0"))))
		return migrated;
	return migrated || over_trial(e, "swap_out_bytes") > 0;
}

void validity_judge(const struct plan *plan, const struct plan_cell *cell, const json_t *manifest,
                    json_t *trial)
{
	const json_t *facts =
		json_array_get(doc_get(manifest, "cells"), (size_t)(cell - plan->cells));
	struct evidence e = { plan,
		              cell,
		              manifest,
		              trial,
		              doc_get(trial, "readings.start"),
		              doc_get(trial, "readings.begin"),
		              doc_get(trial, "readings.end") };
	static char *(*const faults[])(const struct evidence *) = { wrong_size, wrong_places,
		                                                    wrong_by_worker, wrong_swap,
		                                                    wrong_size_after };
	auto_free char *reason = NULL;

	e.mechanisms = (struct mechanism_evidence){ cell->cell->policy.placement,
		                                    doc_get(facts, "controllers"),
		                                    doc_get(facts, "store"),
		                                    doc_text(facts, "weights"),
		                                    .demotes = plan_cell_demotes(plan, cell),
		                                    e.start,
		                                    e.begin,
		                                    e.end };
	for_each_tier(tier) {
		e.mechanisms.bytes[tier] = cell->bytes[tier];
		e.mechanisms.node_counts[tier] = (size_t)hwloc_bitmap_weight(plan->nodes.of[tier]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(faults) && !reason; i++)
		reason = faults[i](&e);
	doc_set_text(trial, "status", "%s", reason ? "invalid" : "valid");
	if (reason)
		doc_set_text(trial, "reason", "%s", reason);
	doc_set_flag(trial, "acted", acted(&e));
	json_object_update(doc_object(trial, "flags"), doc_get(trial, "worker.flags"));
	flag_conditions(&e, doc_object(trial, "flags"));
	flag_traffic(&e, doc_object(trial, "flags"));
	flag_neighbours(&e, doc_object(trial, "flags"));
}
