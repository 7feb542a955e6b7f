#include "model/validity/warnings.h"

#include "model/metrics/metric.h"
#include "model/validity/rules.h"
#include "sys/knob.h"

#define NOISE_BYTES (4.0 * MIB)
#define BEHIND_SHARE_MAX 0.05
#define DRIFT_FLAGGED 0.10
#define BUSY_CORES_MIN 0.25
#define BUSY_SHARE_MIN 0.02
#define BUSY_NOISE_NS 0.2e9 /* the kernel counts in ticks */
#define STARVED_SHARE_MIN 0.10
#define EVEN_MOVES_MIN 8
#define WATERMARK_SHARE_MAX 0.02
#define WATERMARK_NOISE_BYTES (16.0 * MIB)

static bool swap_was_cold(struct evidence *e)
{
	return evidence_over_window(e, "swap_in_bytes") > NOISE_BYTES &&
	       evidence_needs(e, metric_over("swap_in_bytes", e->manifest, e->start, e->begin)) <
	               evidence_needs(
			       e, metric_over("swapped_bytes", e->manifest, e->begin, e->begin));
}

/* A few moves of the hot set make the window's halves differ. Many even out. */
static bool is_uneven_by_design(const struct evidence *e)
{
	uint64_t moves =
		doc_count(e->end, "work.hot_set_moves") - doc_count(e->begin, "work.hot_set_moves");

	return moves > 0 && moves < EVEN_MOVES_MIN;
}

/* The first cause that there is, or NULL. */
static const char *why_unsettled(struct evidence *e)
{
	const char *own = mechanisms_why_unsettled(&e->mechanisms);

	if (own)
		return own;
	/* A pass from empty is never steady, and does not claim to be. */
	if (e->cell->spec.pass_steps && !doc_count(e->begin, "work.steps"))
		return NULL;
	if (e->trial->warmup.settled == ANSWER_NO)
		return "no steady state: traffic was still changing when the warm-up reached its "
		       "time limit; raise run.warmup_max";
	if (e->trial->drifted == ANSWER_YES && !is_uneven_by_design(e))
		return "no steady state: traffic was still changing during the measurement window; "
		       "use a longer warm-up";
	if (e->trial->has_warmup && swap_was_cold(e))
		return "no steady state: the warm-up read back less data than was in swap; use a "
		       "longer warm-up";
	return NULL;
}

static bool promoted_nothing(struct evidence *e)
{
	return (evidence_balancing(e) & BALANCING_PROMOTES) &&
	       evidence_over_trial(e, "promote_bytes") == 0;
}

static bool leaked(struct evidence *e)
{
	return evidence_spread(e, e->end).closed > PAGES_STRAY_SHARE_MAX;
}

static bool shared_cpus(struct evidence *e)
{
	e->is_lacking |= !e->planned->cpus;
	return e->planned->cpus && e->cell->spec.threads > e->planned->cpus;
}

static bool fell_behind(struct evidence *e)
{
	return evidence_needs(e, e->trial->window.behind_ns) >
	       BEHIND_SHARE_MAX * evidence_change(e, "work.run_ns");
}

static bool sampling_throttled(struct evidence *e)
{
	return evidence_change(e, "tlb.throttles") > 0;
}

static bool few_huge_pages(struct evidence *e)
{
	return e->cell->spec.huge_pages == HUGE_PAGES_YES &&
	       evidence_needs(e, e->trial->worker.huge_page_bytes) <
	               0.5 * (double)MIN(e->cell->spec.bytes, cell_memory_bytes(e->cell));
}

static bool other_migration(struct evidence *e)
{
	double other = evidence_over_window(e, "migrate_other_bytes");

	return other > NOISE_BYTES && other > 0.2 * evidence_over_window(e, "migrate_bytes");
}

static bool other_writes(struct evidence *e)
{
	double other = evidence_over_window(e, "ssd_other_write_bytes");

	if (e->is_foreign)
		other -= evidence_over_window(e, "file_write_bytes");
	if (doc_get(e->end, "background"))
		other -= evidence_over_window(e, "background_write_bytes");
	return other > NOISE_BYTES && other > 0.05 * evidence_over_window(e, "ssd_write_bytes");
}

static bool smart_disagrees(struct evidence *e)
{
	/* SMART counts every namespace of a drive, and so does this. */
	double written = evidence_change(e, "nvme.block_write_bytes");

	return fabs(evidence_over_window(e, "smart_write_bytes") - written) >
	       NOISE_BYTES + 0.05 * written;
}

static bool swap_half_full(struct evidence *e)
{
	return evidence_needs(e, doc_number(e->end, "swaps.used_bytes")) >
	       doc_number(e->end, "swaps.size_bytes") / 2;
}

static bool machine_busy(struct evidence *e)
{
	double cores = evidence_over_window(e, "other_cpu_cores");

	return cores > fmax(BUSY_CORES_MIN, BUSY_SHARE_MIN * e->manifest->facts.platform.cpus) &&
	       cores * evidence_change(e, "time_ns") > BUSY_NOISE_NS;
}

static bool other_swap(struct evidence *e)
{
	double swapped = evidence_over_window(e, "swap_out_bytes");

	return swapped - evidence_over_window(e, "cgroup_write_bytes") >
	       fmax(NOISE_BYTES, 0.2 * swapped);
}

static bool a_tier_drifted(struct evidence *e)
{
	for_each_tier(tier)
		if (evidence_is_drift(evidence_drift_bytes(e, tier), DRIFT_FLAGGED,
		                      e->cell->bytes[tier]))
			return true;
	return false;
}

static bool drive_stalled(struct evidence *e)
{
	return e->trial->drive_stalls;
}

static bool spilled(struct evidence *e)
{
	return e->tiers->swap_bytes && rules_spilled_bytes(e) > RULES_SPILL_NOISE_BYTES;
}

/*
 * Early releases of Linux 6.12 leave some or all demotions out of pgdemote_*, but not out of
 * pgmigrate_success. Compaction and NUMA balancing are the only other large parts of that.
 */
static bool demotion_uncounted(struct evidence *e)
{
	double explained_pages, unexplained;

	if (!e->mechanisms.demotes)
		return false;
	explained_pages = evidence_change(e, "vmstat.compact_isolated") +
	                  evidence_change(e, "vmstat.numa_pages_migrated") -
	                  evidence_change(e, "vmstat.pgpromote_success");
	unexplained = evidence_over_window(e, "migrate_other_bytes") -
	              explained_pages * e->manifest->facts.platform.page_bytes;
	return unexplained > NOISE_BYTES &&
	       unexplained > 0.05 * evidence_over_window(e, "demote_bytes");
}

/* Reclaim keeps a node anywhere between its watermarks, which are shares of the whole node. */
static bool watermarks_wide(struct evidence *e)
{
	const struct platform *platform = &e->manifest->facts.platform;
	const char *factor = evidence_knob(e, "watermark_scale_factor");
	double usual = e->tiers->watermark_scale_factor
	                       ? (double)e->tiers->watermark_scale_factor
	                       : strtod(doc_text(platform->knobs, "watermark_scale_factor"), NULL);

	for_each_tier(tier) {
		double bytes = (double)e->cell->bytes[tier], gap = 0;

		for_each(node, platform->nodes, platform->node_count)
			if (node_ids_contain(&e->tiers->nodes[tier], node->id))
				gap += zoneinfo_scaled_gap_bytes(
					node->bytes, factor ? strtod(factor, NULL) : usual);
		if (e->tiers->held[tier] && bytes > 0 &&
		    gap > fmax(WATERMARK_SHARE_MAX * bytes, WATERMARK_NOISE_BYTES))
			return true;
	}
	return false;
}

static bool huge_pages_split(struct evidence *e)
{
	return e->tiers->swap_bytes && e->cell->spec.huge_pages != HUGE_PAGES_NO &&
	       evidence_growth(&e->mechanisms, "vmstat.thp_swpout_fallback") > 0;
}

static bool was_paused(struct evidence *e)
{
	return e->trial->window.worker_stopped_ns || e->trial->window.supervisor_stopped_ns;
}

/* Waiting for the run's own threads, or for reclaim's, is part of what is measured. */
static bool was_starved(struct evidence *e)
{
	double cpus = fmin((double)e->cell->spec.threads, (double)e->planned->cpus);
	double due_ns = cpus * evidence_change(e, "work.run_ns");
	double used_ns = evidence_change(e, "tasks.own_ns") + evidence_change(e, "tasks.kernel_ns");
	double waited_ns =
		evidence_change(e, "tasks.cpu_wait_ns") - evidence_change(e, "tasks.kernel_ns");
	double least_ns = fmax(STARVED_SHARE_MIN * due_ns, BUSY_NOISE_NS);

	return !e->is_foreign && waited_ns > least_ns && due_ns - used_ns > least_ns;
}

static const struct {
	enum flag_kind kind;
	bool (*applies)(struct evidence *e);
	const char *text;
} warnings[] = {
	{ FLAG_NO_PROMOTION, promoted_nothing, "promotion was enabled, but no page was promoted" },
	{ FLAG_LEAKED, leaked,
	  "over 2% of the pages were demoted to a slow node outside the run's tiers" },
	{ FLAG_SHARED_CPUS, shared_cpus,
	  "there were more threads than CPUs, so the times include waiting for a CPU; lower "
	  "workload.threads" },
	{ FLAG_BEHIND, fell_behind,
	  "the workload could not keep up with workload.rate, so step times grow the longer the "
	  "measurement lasts; lower the rate" },
	{ FLAG_SAMPLING_THROTTLED, sampling_throttled,
	  "the kernel throttled call-chain sampling; lower run.perf_hz" },
	{ FLAG_FEW_HUGE_PAGES, few_huge_pages,
	  "huge pages were requested, but less than half of the workload's memory is in huge "
	  "pages" },
	{ FLAG_OTHER_MIGRATION, other_migration,
	  "much of the page migration was not counted as demotion or promotion, so write "
	  "amplification leaves it out; see migrate_other_bytes" },
	{ FLAG_OTHER_WRITES, other_writes,
	  "the drive received more writes than swap and the workload account for, so its figures "
	  "include another writer or a mirror" },
	{ FLAG_SMART_DISAGREES, smart_disagrees,
	  "the drive's SMART log and the block layer differ by more than 5% on the bytes written; "
	  "the drive may update its log late" },
	{ FLAG_SWAP_HALF_FULL, swap_half_full,
	  "swap was over half full, which makes the kernel write unchanged pages again; raise "
	  "tiers.swap" },
	{ FLAG_BUSY, machine_busy,
	  "the machine was busy: other programs' CPU time affects the TLB-flush share, and may "
	  "affect the times; see other_cpu_cores" },
	{ FLAG_OTHER_SWAP, other_swap,
	  "other programs' pages were swapped out too, and the drive's figures include them; "
	  "cgroup_write_bytes is the workload's own part" },
	{ FLAG_TIER_DRIFT, a_tier_drifted,
	  "a tier's size changed by over 10% during the trial, because other programs' memory was "
	  "allocated, freed or demoted" },
	{ FLAG_DRIVE_STALLED, drive_stalled,
	  "the drive timed out or was reset, which lengthens the times and may have repeated some "
	  "writes; see dmesg" },
	{ FLAG_SPILLED, spilled,
	  "a few pages went to the machine's own swap, into slots that each CPU had already "
	  "reserved there, so the drive's figures leave them out" },
	{ FLAG_UNCOUNTED_DEMOTION, demotion_uncounted,
	  "the kernel migrated more pages than it counted as demoted, so demote_bytes and "
	  "waf_system may be too low; early releases of Linux 6.12 have this fault" },
	{ FLAG_WIDE_WATERMARKS, watermarks_wide,
	  "a tier's size is uncertain by over 2%, because its node's free-memory watermarks are "
	  "that far apart; use a larger tier" },
	{ FLAG_HUGE_PAGES_SPLIT, huge_pages_split,
	  "huge pages were split when they were swapped out, so they come back as base pages" },
	{ FLAG_PAUSED, was_paused,
	  "the workload or tierbench was paused during the measurement window, so the times or the "
	  "samples have a gap" },
	{ FLAG_STARVED, was_starved,
	  "the workload waited for a CPU for over 10% of the measurement window, and the times "
	  "include that wait; look for other busy programs, or a cgroup's cpu.max limit" },
};

/* Takes one rule's finding, which is NULL if it has nothing to say. */
static void conclude(struct evidence *e, struct flags *flags, enum flag_kind kind, const char *text)
{
	if (!text && e->is_lacking)
		text = flags_text(&e->trial->flags, kind);
	if (text)
		flags_raise(flags, kind, text);
	e->is_lacking = false;
}

struct flags warnings_judge(struct evidence *e)
{
	struct flags flags = { 0 };

	for_each(flag, e->trial->flags.items, e->trial->flags.count)
		if (flag->kind < FLAG_UNSETTLED)
			flags_raise_named(&flags, flag->name, flag->text);
	e->is_lacking = false;
	conclude(e, &flags, FLAG_UNSETTLED, e->cell->is_probe ? NULL : why_unsettled(e));
	for_each(rule, warnings, ARRAY_SIZE(warnings))
		conclude(e, &flags, rule->kind, rule->applies(e) ? rule->text : NULL);
	return flags;
}
