#include "reports/pages/compare/sentences.h"

#include <inttypes.h>

#include "reports/analysis/compare/sides.h"
#include "reports/pages/compare/differences.h"
#include "reports/pages/grouping.h"
#include "reports/pages/troubles.h"

static const char *const obstacle_texts[] = {
	[OBSTACLE_ONE_EMULATED] = "one run is emulated and the other ran on real hardware",
	[OBSTACLE_CELL_MISSING] = "the configuration is missing from the runs after",
	[OBSTACLE_STOPPED_ACTING] =
		"its policy was active before, but now does nothing with the same kernel settings",
	[OBSTACLE_METRIC_MISSING] = "the metric is missing from the runs after",
	[OBSTACLE_ONE_LOWER_BOUND] = "it is only a lower bound on one side",
	[OBSTACLE_COSTS_DIFFER] = "the two runs have different [costs]",
	[OBSTACLE_EMULATED_TIME] = "the time is emulated",
	[OBSTACLE_NO_DIRECTION] = "it changed, but neither higher nor lower is better",
	[OBSTACLE_ONE_TRIAL] = "one trial is too few to measure the noise; run at least 5",
};

/* The caller frees it. */
static char *obstacle_text(struct obstacle obstacle, const struct result_cell *model)
{
	if (obstacle.kind == OBSTACLE_CELL_NOT_VALID)
		return xasprintf("the configuration is now %s: %s",
		                 trial_status_name(obstacle.cell->summary->status),
		                 obstacle.cell->summary->reason ?: "");
	if (obstacle.kind == OBSTACLE_WORKLOADS_DIFFER)
		return xasprintf("the workloads of %s and %s differ; use the same profile for "
		                 "both, and 'run --like' to get the same sizes",
		                 model->path, obstacle.cell->path);
	return xstrdup(obstacle_texts[obstacle.kind]);
}

static void describe_change(struct comparison *comparison, struct change *change)
{
	const char *metric = change->move.metric->name;

	if (!change->obstacle.kind)
		return;
	change->reason = obstacle_text(change->obstacle, change->cell->model);
	if (change->obstacle.kind == OBSTACLE_METRIC_MISSING) {
		const char *why = cell_metric(change->obstacle.cell->summary, metric)->reason;

		if (why)
			text_append(&change->reason, ": ", "%s", why);
	}
	if (change->gated && !change->is_measured && !change->cell->obstacle.kind)
		words_add_once(&comparison->missing, "%s of %s: %s", metric, change->cell->name,
		               change->reason);
}

static void describe_obstacles(struct comparison *comparison)
{
	size_t next = 0;

	for_each(cell, comparison->cells, comparison->cell_count) {
		if (cell->obstacle.kind) {
			auto_free char *text = obstacle_text(cell->obstacle, cell->model);

			words_add_once(&comparison->missing, "%s: %s", cell->model->name, text);
		}
		while (next < comparison->change_count && comparison->changes[next].cell == cell)
			describe_change(comparison, &comparison->changes[next++]);
	}
	for_each(metric, comparison->idle_metrics.items, comparison->idle_metrics.count)
		words_add(&comparison->missing,
		          "--gate names %s, but the baseline does not have that metric, or it is "
		          "an emulated time",
		          *metric);
}

static void warn_of_run(struct comparison *comparison, enum side side, const struct result *run,
                        struct grouping *flags)
{
	if (run->summary.run.reason)
		words_add_once(&comparison->warnings, "%s is partial: %s.", run->path,
		               run->summary.run.reason);
	for_each(cell, run->cells, run->cell_count) {
		if (!compare_side_has(comparison->request, side, cell))
			continue;
		for_each(flag, cell->summary->flags.items, cell->summary->flags.count)
			grouping_add(flags, flag->text, "%s (%s)", cell->name,
			             side == BEFORE ? "before" : "after");
	}
}

static void warn(struct comparison *comparison)
{
	const struct results *const *runs = comparison->request->runs;
	struct words *warnings = &comparison->warnings;
	struct grouping flags = { 0 };

	for_each(name, comparison->new_cells.items, comparison->new_cells.count)
		words_add(warnings, "%s has no valid result in the baseline to compare with.",
		          *name);
	if (comparison->has_few_runs)
		words_add(warnings, "Few runs are available to estimate the noise between runs, so "
		                    "only a large change can be detected. Use five or more runs on "
		                    "each side, or a longer history.");
	if (comparison->is_of_two_boots)
		words_add(warnings,
		          "One boot is compared with another. Results vary more between boots than "
		          "within one, so a change may be a false alarm. Give a folder of runs "
		          "from several boots for a side, or --history with six or more.");
	if (comparison->request->asks_for_history && !comparison->has_history)
		words_add(warnings, "The history was not used. It needs six or more earlier "
		                    "results of the same workload.");
	for (enum side side = BEFORE; side < SIDES; side++)
		for_each(run, runs[side]->items, runs[side]->count)
			warn_of_run(comparison, side, run, &flags);
	grouping_finish_as_warnings(&flags, warnings);
}

static char *finding_of(const struct comparison *comparison)
{
	const struct change *worst = comparison->worst;
	auto_free char *tally = NULL;

	for (enum change_verdict verdict = CHANGE_WORSE; verdict <= CHANGE_INCONCLUSIVE; verdict++)
		if (comparison->counts[verdict])
			text_append(&tally, ", ", "%" PRIu64 " %s", comparison->counts[verdict],
			            change_verdict_names[verdict]);
	switch (comparison->verdict) {
	case CHANGE_CORRUPT:
		return xasprintf("Data was corrupted in %s.", comparison->corrupt);
	case CHANGE_NOT_COMPARABLE:
		if (comparison->missing.count)
			return xasprintf("Cannot pass: %s.", comparison->missing.items[0]);
		return xstrdup("Cannot pass: there is nothing to compare, because the baseline has "
		               "no valid figure for any gated metric; choose metrics with --gate.");
	case CHANGE_WORSE:
		return xasprintf("Regression: %s of %s went from %s to %s. Metrics judged: %s.",
		                 worst->move.metric->name, worst->cell->name,
		                 metric_label(worst->move.metric, worst->move.before).text,
		                 metric_label(worst->move.metric, worst->move.after).text, tally);
	case CHANGE_INCONCLUSIVE:
		if (!comparison->may_be_worse)
			return xasprintf("No regression, but it is not clear whether there is a "
			                 "gain. Metrics judged: %s.",
			                 tally);
		return xasprintf(
			"No regression was shown, but none is ruled out. Metrics judged: %s.",
			tally);
	default:
		return xasprintf("No regression: %s.", tally);
	}
}

void compare_describe(struct comparison *comparison)
{
	compare_list_differences(comparison);
	describe_obstacles(comparison);
	warn(comparison);
	comparison->finding = finding_of(comparison);
	if (comparison->failed_run) {
		auto_free char *subject = xasprintf("The run %s", comparison->failed_run->path);
		auto_free char *failure = outcome_sentence(subject, comparison->failed_run);
		auto_free char *rest = TAKE(comparison->finding);

		comparison->finding = xasprintf("%s %s", failure, rest);
	}
}
