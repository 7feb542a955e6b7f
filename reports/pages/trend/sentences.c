#include "reports/pages/trend/sentences.h"

#include "reports/analysis/trend/steps.h"
#include "reports/pages/changes.h"

static void describe_series(struct trend *trend, const struct series *series)
{
	const char *name = series->cell->name;

	if (series->has_other_workloads)
		words_add_once(&trend->warnings,
		               "Some nights ran another workload as %s, and are left out of its "
		               "figures.",
		               name);
	if (series->stopped_at)
		words_add_once(series->is_expected ? &trend->stopped : &trend->warnings,
		               "%s of %s has had no figure since %s.", series->metric->name, name,
		               text_last_part(series->stopped_at->path));
	if (series->is_unlike_baseline)
		words_add_once(&trend->warnings, "The baseline has nothing like %s.", name);
}

/* The caller frees it. */
static char *worst_move(const struct trend *trend)
{
	const struct change_point *step = trend->worse_step;
	const struct drift *drift = trend->worse_drift;

	if (step)
		return xasprintf("%s of %s got worse (%s); the first bad run is %s, on Linux %s.",
		                 step->move.metric->name, step->cell->name,
		                 change_label(step->move.change).text, text_last_part(step->run),
		                 step->kernel);
	if (drift)
		return xasprintf("%s of %s has drifted for the worse: %s against the %s.",
		                 drift->move.metric->name, drift->cell->name,
		                 change_label(drift->move.change).text,
		                 drift_origin_names[drift->against]);
	if (trend->has_enough_nights)
		return xasprintf("No change for the worse was found in %zu nights.",
		                 trend->night_count);
	return xasprintf("Too soon to tell: a trend needs %d nights with the same workload and a "
	                 "gated metric.",
	                 STEPS_POINTS_MIN);
}

void trend_describe(struct trend *trend, const char *baseline_problem)
{
	auto_free char *move = worst_move(trend);

	for_each(night, trend->nights, trend->night_count)
		if (night->result->summary.corrupt)
			words_add_once(&trend->warnings, "Data was corrupted in %s.",
			               text_last_part(night->result->path));
	if (trend->ends_corrupt)
		words_add(&trend->stopped, "The latest night had corrupt data.");
	for_each(series, trend->series, trend->series_count)
		describe_series(trend, series);
	if (trend->hosts.count > 1)
		words_add(&trend->warnings, "The nights are from several hosts, whose differences "
		                            "will look like changes.");
	if (baseline_problem)
		words_add(&trend->warnings, "No drift was measured from the baseline: %s.",
		          baseline_problem);

	if (trend->stopped.count)
		trend->finding = xasprintf("%s Apart from that: %s", trend->stopped.items[0], move);
	else
		trend->finding = TAKE(move);
}
