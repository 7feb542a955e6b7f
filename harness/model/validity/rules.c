#include "model/validity/rules.h"

#include "sys/knob.h"

#define TIER_TOLERANCE 0.03
#define TIER_TOLERANCE_BYTES (6 * MIB)
#define LEAK_SHARE_MAX 0.10
#define STOPPED_SHARE_MAX 0.05
#define DRIFT_MAX 0.25
#define SWAP_CLUSTER_PAGES 512

static char *knob_not_in_force(struct evidence *e)
{
	const char *name;
	json_t *asked;

	json_object_foreach(e->planned->asked_knobs, name, asked) {
		const struct knob *knob = knob_find(name);
		const char *reading = evidence_knob(e, name), *value = doc_text(asked, "");

		if (!knob || !json_object_get(e->trial->knobs, name))
			e->is_lacking = true;
		else if (!knob_holds(knob, reading, value))
			return xasprintf("%s reads '%s', not '%s', so the policy is not in force",
			                 name, reading ?: "nothing", value);
	}
	return NULL;
}

static char *wrong_tier_size(struct evidence *e)
{
	for_each_tier(tier) {
		double asked = (double)e->cell->bytes[tier], measured = e->trial->tiers.bytes[tier];

		/* A pool of 0 is a closed node, which keeps the gap between its watermarks. */
		if (tier == TIER_POOL && asked == 0)
			continue;
		e->is_lacking |= e->tiers->held[tier] && isnan(measured);
		if (fabs(measured - asked) > fmax(TIER_TOLERANCE * asked, TIER_TOLERANCE_BYTES))
			return xasprintf("the %s tier had %s, not the %s asked for",
			                 tier_key(tier, "").text, units_bytes(measured).text,
			                 units_bytes(asked).text);
	}
	return NULL;
}

/* Early records do not say, but only a run that is confined holds a tier. */
static bool was_confined(struct evidence *e)
{
	for_each_tier(tier)
		if (e->tiers->held[tier])
			return true;
	e->is_lacking |= e->manifest->confined == ANSWER_UNKNOWN;
	return e->manifest->confined == ANSWER_YES;
}

/* Demotion can use the gap between a closed node's watermarks: no balloon fills it. */
static char *outside_the_run(struct evidence *e, const struct spread *spread)
{
	bool strays = spread->elsewhere > PAGES_STRAY_SHARE_MAX || spread->closed > LEAK_SHARE_MAX;

	if (!strays || !was_confined(e))
		return NULL;
	return xasprintf("%s of the pages were on nodes outside the run's tiers",
	                 units_percent(spread->elsewhere + spread->closed).text);
}

/* A page in the middle of a migration looks swapped too. */
static char *in_host_swap(struct evidence *e, const struct spread *spread)
{
	if (!e->tiers->swap_bytes && spread->swapped > 0 &&
	    evidence_over_trial(e, "swap_out_bytes") > 0)
		return xasprintf("%s of the pages were in the machine's own swap; set tiers.ssd so "
		                 "that the run has its own swap file, or lower workload.size",
		                 units_percent(spread->swapped).text);
	return NULL;
}

static const char *why_no_residency(const struct evidence *e)
{
	return doc_text(e->trial->unavailable, "residency");
}

/* A stored trial that gives no reason for the lack may have lost the reading after its verdict. */
static bool has_lost_residency(struct evidence *e, double share)
{
	bool is_lost = isnan(share) && e->trial->is_judged && !*why_no_residency(e);

	e->is_lacking |= is_lost;
	return is_lost;
}

static char *unverified(const struct evidence *e)
{
	return xasprintf("the placement could not be verified: %s", why_no_residency(e));
}

static char *not_as_placed(struct evidence *e, const struct spread *spread)
{
	const struct mechanism_residency seen = { spread->bytes, spread->of[TIER_SLOW],
		                                  spread->excused, why_no_residency(e) };
	unsigned int traits = mechanisms_traits(&e->mechanisms);
	enum placement placement = e->cell->placement;
	enum tier tier = placement == PLACEMENT_FAST ? TIER_FAST : TIER_SLOW;

	if (has_lost_residency(e, spread->of[tier]))
		return NULL;
	if (traits & TRAIT_OWNS_MEMORY)
		return mechanisms_why_misplaced(&e->mechanisms, &seen);
	/* These ignore placement, so a policy that has both asks for pages to move. */
	if (placement == PLACEMENT_FIRST_TOUCH || e->mechanisms.demotes ||
	    (traits & TRAIT_MOVES_PAGES))
		return NULL;
	if (isnan(spread->of[tier]))
		return unverified(e);
	if (placement != PLACEMENT_FAST && placement != PLACEMENT_SLOW)
		return mechanisms_why_misplaced(&e->mechanisms, &seen);
	if (spread->of[tier] >= 1 - PAGES_STRAY_SHARE_MAX - spread->excused)
		return NULL;
	return xasprintf("only %s of the pages were in the %s tier, where they were placed",
	                 units_percent(spread->of[tier]).text, tier_key(tier, "").text);
}

static char *wrong_place(struct evidence *e, const json_t *reading)
{
	const struct spread spread = evidence_spread(e, reading);

	return outside_the_run(e, &spread) ?: in_host_swap(e, &spread) ?: not_as_placed(e, &spread);
}

static char *wrong_node(struct evidence *e, const json_t *reading)
{
	int node = e->cell->pair->memory_node;
	double share = reading_pages_on(reading, node) / doc_number(reading, "residency.sampled");

	if (share >= 1 - PAGES_STRAY_SHARE_MAX || has_lost_residency(e, share))
		return NULL;
	if (isnan(share))
		return e->manifest->facts.platform.node_count == 1 ? NULL : unverified(e);
	return xasprintf("only %s of the pages were on node %d, where they were placed",
	                 units_percent(share).text, node);
}

static char *misplaced(struct evidence *e)
{
	if (e->cell->pair)
		return wrong_node(e, e->begin) ?: wrong_node(e, e->end);
	if (e->manifest->facts.observed || e->cell->is_probe)
		return NULL;
	if (e->is_foreign)
		return wrong_place(e, e->trial->readings.fullest);
	return wrong_place(e, e->begin) ?: wrong_place(e, e->end);
}

static char *disowned_by_worker(struct evidence *e)
{
	return e->trial->worker.invalid ? xstrdup(e->trial->worker.invalid) : NULL;
}

/* From Linux 6.15 each CPU first uses up its current cluster, on whichever swap device that is. */
static double tolerated_spill_bytes(const struct platform *platform)
{
	bool has_own_clusters = strverscmp(platform->kernel ?: "", "6.15") >= 0;
	double cluster_bytes = platform->page_bytes * SWAP_CLUSTER_PAGES;

	return RULES_SPILL_NOISE_BYTES +
	       (has_own_clusters ? fmax(platform->cpus * cluster_bytes, 0) : 0);
}

int rules_check_spill(const struct platform *platform, double spilled_bytes, struct error *err)
{
	if (!(spilled_bytes > tolerated_spill_bytes(platform)))
		return 0;
	(void)fail_host(err, "%s went to another swap device", units_bytes(spilled_bytes).text);
	return with_remedy(
		err,
		"raise tiers.swap, and give other swap devices less than the highest priority");
}

double rules_spilled_bytes(struct evidence *e)
{
	return evidence_needs(e, fmax(doc_number(e->begin, "swaps.other_used_bytes"),
	                              doc_number(e->end, "swaps.other_used_bytes")) -
	                                 doc_number(e->start, "swaps.other_used_bytes"));
}

static char *spilled_to_other_swap(struct evidence *e)
{
	struct error err;

	if (!e->tiers->swap_bytes)
		return NULL;
	return rules_check_spill(&e->manifest->facts.platform, rules_spilled_bytes(e), &err) < 0
	               ? error_line(&err)
	               : NULL;
}

/* A kernel that has readings, but none of zswap, has no zswap. */
static char *taken_by_zswap(struct evidence *e)
{
	if (!e->tiers->swap_bytes || evidence_knob_is_on(e, "zswap_enabled"))
		return NULL;
	e->is_lacking |= !json_is_object(doc_get(e->start, "vmstat")) ||
	                 !json_is_object(doc_get(e->end, "vmstat"));
	if (evidence_growth(&e->mechanisms, "vmstat.zswpout") > 0)
		return xstrdup("zswap took pages that should have gone to the SSD, and the policy "
		               "does not enable zswap; add --set policy.zswap_enabled=no");
	return NULL;
}

/* Of all together: that demotion takes idle neighbours along is part of what a policy does. */
static char *tiers_drifted(struct evidence *e)
{
	double bytes = 0;

	for_each_tier(tier)
		bytes += evidence_drift_bytes(e, tier);
	if (!evidence_is_drift(bytes, DRIFT_MAX, cell_memory_bytes(e->cell)))
		return NULL;
	return xasprintf("the tier sizes changed during the trial: other programs %s %s of the "
	                 "tiers' memory; use a quiet machine",
	                 bytes < 0 ? "took" : "released", units_bytes(fabs(bytes)).text);
}

/* A foreign program goes on while its worker is stopped. */
static char *worker_was_stopped(struct evidence *e)
{
	double stopped_ns = (double)e->trial->window.worker_stopped_ns;

	if (e->is_foreign || stopped_ns == 0 ||
	    !(stopped_ns > STOPPED_SHARE_MAX * evidence_change(e, "time_ns")))
		return NULL;
	return xasprintf("the workload was stopped by a signal for %s of the measurement window; "
	                 "run it again",
	                 units_duration(stopped_ns).text);
}

validity_rule *const validity_rules[] = {
	knob_not_in_force,  wrong_tier_size,       misplaced,
	disowned_by_worker, spilled_to_other_swap, taken_by_zswap,
	tiers_drifted,      worker_was_stopped,    NULL,
};
