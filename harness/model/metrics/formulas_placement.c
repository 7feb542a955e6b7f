/* The formulas of placement: where lookups were served, and what that would cost in time. */
#include <inttypes.h>

#include "base/units.h"
#include "model/metrics/formulas.h"

#define RECOVERY_TOLERANCE 0.1
/* In a stretch, whose share then has an error of 0.025 at most. */
#define RECOVERY_SAMPLES_MIN 400
#define RECOVERY_STRETCHES_MIN 8

static double missing_placement(struct evaluation *e)
{
	const struct placement_facts *facts = e->trial->worker.placement;

	if (facts)
		return evaluation_missing(e, "%s",
		                          facts->failure
		                                  ?: "no lookup was sampled; measure for longer, "
		                                     "or raise run.placement_hz");
	if (!e->manifest->facts.profile.objective)
		return evaluation_missing(e,
		                          "the version that made this result did not collect it");
	return evaluation_missing(e, "placement is measured only for a workload of rows, such as "
	                             "embedding, and not with run.placement_hz = 0");
}

/* NULL, with the reason noted, unless the worker could locate its pages throughout. */
static const struct placement_facts *placement_of(struct evaluation *e)
{
	const struct placement_facts *facts = e->trial->worker.placement;

	if (facts && !facts->failure)
		return facts;
	missing_placement(e);
	return NULL;
}

static double served_by(const struct evaluation *e, enum place place)
{
	auto_free char *path = xasprintf("work.served_%s", place_names[place]);

	return evaluation_tally(e, path);
}

static double access_share(struct evaluation *e, enum place place)
{
	const struct placement_facts *facts = e->trial->worker.placement;
	double all = 0;

	for (enum place each = 0; each < PLACE_COUNT; each++)
		all += served_by(e, each);
	return all > 0 && !(facts && facts->failure) ? served_by(e, place) / all
	                                             : missing_placement(e);
}

double formula_access_share(struct evaluation *e, const struct metric *metric)
{
	double share = access_share(e, metric->place);

	if (isnan(share))
		return NAN;
	e->samples = evaluation_tally(e, "work.served_samples");
	if (doc_get(e->end, "work.store_slots")) {
		SET_METHOD(e, "counted by the store, before it fetches a step's rows");
		return share;
	}
	e->uncertainty = 2 * sqrt(share * (1 - share) / e->samples);
	SET_METHOD(e, "sampled as each step begins%s%s",
	           doc_get(e->end, "work.cache_lookups") ? "; tier 0 counts as fast" : "",
	           evaluation_zswap_took_pages(e) ? "; zswap counts as the SSD" : "");
	return share;
}

double formula_best_fast_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct placement_facts *facts = placement_of(e);

	if (!facts)
		return NAN;
	if (facts->pages_one_in > 1)
		SET_METHOD(e, "computed in hindsight; an estimate from one page in %" PRIu64,
		           facts->pages_one_in);
	else
		SET_METHOD(e, "computed in hindsight, exactly");
	return facts->best_fast_share;
}

/* No more can have gone there and back than went in either direction. */
double formula_pingpong(struct evaluation *e, const struct metric *metric)
{
	double down, up;

	if (!placement_of(e) || isnan(formula_migrate(e, metric)))
		return NAN;
	if (e->manifest->facts.platform.node_count == 1)
		return 0;
	down = formula_demote(e, metric);
	up = formula_promote(e, metric);
	if (down == 0 || up == 0)
		return 0;
	SET_METHOD(e, "an estimate, from 2,048 rows that are located twice a second");
	return fmin(evaluation_tally(e, "work.round_trip_bytes"), fmin(down, up));
}

/* Some slices together. */
struct stretch {
	double start_ns, end_ns, samples, share;
};

static void stretch_add(struct stretch *stretch, const struct share_slice *slice)
{
	stretch->end_ns = (double)slice->end_ns;
	stretch->samples += (double)slice->samples;
	stretch->share +=
		(slice->fast_share - stretch->share) * (double)slice->samples / stretch->samples;
}

/* From slice `first` on, until it has enough samples or the slices end. */
static struct stretch stretch_from(const struct placement_facts *facts, size_t first,
                                   double samples)
{
	struct stretch stretch = { first ? (double)facts->slices[first - 1].end_ns : 0 };

	for (size_t i = first; i < facts->slice_count && stretch.samples < samples; i++)
		stretch_add(&stretch, &facts->slices[i]);
	return stretch;
}

/* Whether it falls short of the settled share by more than the tolerance and its own noise. */
static bool is_clearly_below(struct stretch stretch, double settled)
{
	return stretch.share + 2 * sqrt(settled * (1 - settled) / stretch.samples) <
	       (1 - RECOVERY_TOLERANCE) * settled;
}

double formula_recovery(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct placement_facts *facts = placement_of(e);
	struct stretch whole, first, before_last = { 0 }, found;
	size_t quarter, at = 0;
	double settled;

	if (!facts)
		return NAN;
	if (!facts->slice_count)
		return evaluation_missing(e,
		                          "the hot set did not move; set workload.phase_steps or "
		                          "workload.slow_start");
	whole = stretch_from(facts, 0, INFINITY);
	quarter = facts->slice_count / 4;
	if (!quarter || whole.samples < RECOVERY_STRETCHES_MIN * RECOVERY_SAMPLES_MIN)
		return evaluation_missing(e,
		                          "too few lookups were sampled while the hot set stood "
		                          "still; raise workload.phase_steps or run.placement_hz");
	e->samples = whole.samples;
	first = stretch_from(facts, 0, RECOVERY_SAMPLES_MIN);
	settled = stretch_from(facts, facts->slice_count - quarter, INFINITY).share;
	for_each(slice, facts->slices + facts->slice_count - 2 * quarter, quarter)
		stretch_add(&before_last, slice);

	/* A policy that leaves the hot set where it fell has not recovered at once, but never. */
	if (!is_clearly_below(first, settled))
		return settled >= 1 - RECOVERY_TOLERANCE
		               ? 0
		               : evaluation_missing(
					 e, "the fast share never rose: it stayed near %.0f%%",
					 100 * settled);
	if (is_clearly_below(before_last, settled))
		return evaluation_missing(e, "the fast share was still rising at the end; raise "
		                             "workload.phase_steps, or measure for longer");
	do
		found = stretch_from(facts, at++, RECOVERY_SAMPLES_MIN);
	while (found.share < (1 - RECOVERY_TOLERANCE) * settled && at < facts->slice_count);
	e->uncertainty = (found.end_ns - found.start_ns) / 2;
	return round(found.start_ns + e->uncertainty);
}

/* It depends on another cell, so reports/analysis fills it in afterwards. */
double formula_slowdown(struct evaluation *e, UNUSED const struct metric *metric)
{
	if (e->manifest->facts.platform.emulated)
		return evaluation_missing(e, "times are emulated; see modelled_slowdown");
	if (!isnan(evaluation_cell(e)->spec.rate))
		return evaluation_missing(e, "workload.rate sets the pace; see the step times");
	return evaluation_missing(e,
	                          "no valid cell ran this workload in fast memory alone; add the "
	                          "policy all-fast");
}

static bool has_used_drive(struct evaluation *e)
{
	return evaluation_pages(e, "vmstat.pswpout") != 0 ||
	       doc_get(e->end, "work.store_log_bytes");
}

/*
 * A page fault waits for its own read. A store that knows a step's rows sends their reads together,
 * and waits once for each such batch.
 */
static double ssd_waits_per_lookup(struct evaluation *e)
{
	if (!doc_get(e->end, "work.store_slots"))
		return access_share(e, PLACE_SSD);
	return evaluation_tally(e, "work.store_read_batches") /
	       evaluation_change(e, "work.lookups");
}

static double ssd_read_bytes(struct evaluation *e, const struct metric *metric)
{
	double bytes = formula_refill(e, metric);
	double least = evaluation_tally(e, "work.store_misses") * COSTS_READ_BYTES_MIN;

	return bytes < least ? least : bytes;
}

/* A policy that makes the workload rest pays for that share of the time. */
static double working_share(struct evaluation *e)
{
	return 1 - evaluation_tally(e, "control.paused_ns") / evaluation_change(e, "work.run_ns");
}

double formula_modelled_slowdown(struct evaluation *e, const struct metric *metric)
{
	const struct model_costs *costs = e->manifest->facts.costs;
	struct lookup_cost lookup;
	double lookups;

	if (isnan(access_share(e, PLACE_FAST)) || !costs)
		return NAN;
	if (evaluation_zswap_took_pages(e))
		return evaluation_missing(e, "the model has no cost for pages in zswap");
	lookups = evaluation_change(e, "work.lookups");
	for (enum place place = 0; place < PLACE_COUNT; place++)
		lookup.shares[place] = access_share(e, place);
	lookup.ssd_waits = ssd_waits_per_lookup(e);
	lookup.migrated_bytes = formula_migrate(e, metric) / lookups;
	lookup.ssd_read_bytes = ssd_read_bytes(e, metric) / lookups;
	lookup.ssd_write_bytes =
		has_used_drive(e) ? formula_tiering_writes(e, metric) / lookups : 0;
	SET_METHOD(e, "a model, from the access shares, the bytes moved and [costs]");
	return costs_slowdown(costs, &lookup) / working_share(e);
}
