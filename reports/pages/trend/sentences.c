#include "reports/pages/trend/sentences.h"

#include "reports/analysis/trend/steps.h"
#include "reports/pages/changes.h"
#include "reports/pages/troubles.h"

static void describe_series(struct trend *trend, const struct series *series)
{
	const char *name = series->cell->name;

	if (series->has_other_workloads)
		words_add_once(&trend->warnings,
		               "Some nights ran %s with a different workload, and are left out of "
		               "its figures.",
		               name);
	if (series->stopped_at)
		words_add_once(series->is_expected ? &trend->stopped : &trend->warnings,
		               "%s of %s has had no figure since %s.", series->metric->name, name,
		               text_last_part(series->stopped_at->path));
	if (series->is_unlike_baseline)
		words_add_once(&trend->warnings,
		               "The baseline has no configuration that matches %s.", name);
}

static char *step_text(const struct change_point *step)
{
	return xasprintf("%s of %s got worse (%s)", step->move.metric->name, step->cell->name,
	                 change_label(step->move.change).text);
}

/* The regressions that the headline has no room for. */
static char *rest_text(const struct trend *trend)
{
	char *text = xstrdup("");

	if (trend->standing_count > 1)
		text_append(&text, "", " %zu more %s.", trend->standing_count - 1,
		            trend->standing_count == 2 ? "regression remains"
		                                       : "regressions remain");
	if (trend->recovered_count)
		text_append(&text, "", " %zu %s since recovered.", trend->recovered_count,
		            trend->recovered_count == 1 ? "other has" : "others have");
	return text;
}

/* The caller frees it. */
static char *worst_move(const struct trend *trend)
{
	const struct change_point *step = trend->worse_step ?: trend->recovered_step;
	const struct drift *drift = trend->worse_drift;
	auto_free char *what = step ? step_text(step) : NULL;
	auto_free char *rest = rest_text(trend);

	if (trend_leads_with_drift(trend))
		return xasprintf("%s of %s has drifted for the worse: %s against the %s.%s",
		                 drift->move.metric->name, drift->cell->name,
		                 change_label(drift->move.change).text,
		                 drift_origin_names[drift->against], rest);
	if (trend->worse_step)
		return xasprintf("%s; the first bad run is %s, on Linux %s.%s", what,
		                 text_last_part(step->run), step->kernel, rest);
	if (trend_leads_with_alarm(trend))
		return xasprintf(
			"%zu recent %s worse than the baseline, most recently %s. The trend cannot "
			"yet tell whether that is a lasting change or noise.",
			trend->alarm_count, trend->alarm_count == 1 ? "night was" : "nights were",
			text_last_part(trend->last_alarm->result->path));
	if (step)
		return xasprintf("No regression remains. %s in %s, and has since recovered%s.",
		                 what, text_last_part(step->run),
		                 trend->recovered_count > 1 ? ", as have the others" : "");
	if (trend->has_enough_nights)
		return xasprintf("No regression was found in %zu nights.", trend->night_count);
	return xasprintf("Too soon to tell: a trend needs %d nights with the same workload and a "
	                 "metric to judge.",
	                 STEPS_POINTS_MIN);
}

/* What keeps the latest figures from being trusted goes before them. */
static void describe_latest_nights(struct trend *trend)
{
	const struct night *latest = &trend->nights[trend->night_count - 1];
	auto_free char *subject =
		xasprintf("The latest night%s, %s,", trend->dead_count ? " with a result" : "",
	                  text_last_part(latest->result->path));
	auto_free char *sentence = outcome_sentence(subject, latest->result);

	if (trend->dead_count) {
		const char *first = text_last_part(trend->first_dead->result->path);
		auto_free char *which = trend->dead_count > 1
		                                ? xasprintf("The last %zu nights, from %s on,",
		                                            (size_t)trend->dead_count, first)
		                                : xasprintf("The last night, %s,", first);
		auto_free char *death = outcome_sentence(which, trend->last_dead->result);

		words_add(&trend->stopped, "%s", death);
	}
	if (latest->outcome.grade < GRADE_PASS)
		words_add(latest->outcome.grade <= GRADE_FAIL ? &trend->stopped : &trend->warnings,
		          "%s", sentence);
}

void trend_describe(struct trend *trend, const char *baseline_problem)
{
	auto_free char *move = worst_move(trend);

	for_each(night, trend->nights, trend->night_count)
		if (night->result->summary.corrupt)
			words_add_once(&trend->warnings, "Data was corrupted in %s.",
			               text_last_part(night->result->path));
	describe_latest_nights(trend);
	for_each(series, trend->series, trend->series_count)
		describe_series(trend, series);
	if (trend->hosts.count > 1)
		words_add(&trend->warnings, "The nights are from several hosts, whose differences "
		                            "will look like changes.");
	if (baseline_problem)
		words_add(&trend->warnings,
		          "The nights could not be compared with the baseline: %s.",
		          baseline_problem);

	if (trend->stopped.count)
		trend->finding = xasprintf("%s Apart from that: %s", trend->stopped.items[0], move);
	else
		trend->finding = TAKE(move);
}
