#include "reports/analysis/compare/conclude.h"

#include "reports/analysis/outcome.h"

#define EXPLAINING_MAX 5

/* It is 0 for a move that would explain nothing. */
static double size_of_move(const struct change *change)
{
	static const char *const unhelpful[] = { "window_ns", "lookups", "supervisor_cpu_share",
		                                 "lost_samples" };
	const struct move *move = &change->move;

	for_each(name, unhelpful, ARRAY_SIZE(unhelpful))
		if (text_equal(move->metric->name, *name))
			return 0;
	if (!change->moved || change->gated || move->metric->quantile > 0)
		return 0;
	return move_size(move);
}

/* The largest move of the cell that the explanation lacks so far, or NULL. */
static const struct change *next_largest(const struct comparison *comparison,
                                         const struct explanation *explanation)
{
	const struct change *largest = NULL;

	for_each(change, comparison->changes, comparison->change_count) {
		bool is_candidate = change->cell == explanation->cell;

		for_each(listed, explanation->moved, explanation->moved_count)
			is_candidate &= *listed != change;
		if (is_candidate && size_of_move(change) > (largest ? size_of_move(largest) : 0))
			largest = change;
	}
	return largest;
}

static void explain(struct comparison *comparison, const struct compared_cell *cell)
{
	struct explanation *explanation;
	const struct change *change;

	for_each(earlier, comparison->explanations, comparison->explanation_count)
		if (earlier->cell == cell)
			return;
	explanation = APPEND(comparison->explanations, comparison->explanation_count);
	explanation->cell = cell;
	while (explanation->moved_count < EXPLAINING_MAX &&
	       (change = next_largest(comparison, explanation)))
		*APPEND(explanation->moved, explanation->moved_count) = change;
}

static void count_gated(struct comparison *comparison, const struct change *change)
{
	const struct change *worst = comparison->worst;

	comparison->counts[change->move.verdict]++;
	comparison->has_few_runs |= change->few_runs;
	comparison->has_history |= change->uses_history || change->history_suffices;
	comparison->may_be_worse |= change->may_be_worse;
	comparison->is_of_two_boots |=
		change->decides && !change->history_suffices && !comparison->shares_a_boot &&
		comparison->sides[BEFORE].boots == 1 && comparison->sides[AFTER].boots == 1;
	if (change->move.verdict != CHANGE_WORSE)
		return;
	explain(comparison, change->cell);
	if (!worst || !(move_size(&change->move) <= move_size(&worst->move)))
		comparison->worst = change;
}

/* A gate that was asked for by name must not pass for want of anything to judge. */
static void find_idle_metrics(struct comparison *comparison, const struct gate *gate)
{
	for_each(metric, gate->metrics, gate->metric_count) {
		bool gates = false;

		for_each(change, comparison->changes, comparison->change_count)
			gates |= change->gated &&
			         text_equal(change->move.metric->name, (*metric)->name);
		if (!gates)
			words_add(&comparison->idle_metrics, "%s", (*metric)->name);
	}
}

static enum change_verdict verdict_on_all(const struct comparison *comparison)
{
	static const enum change_verdict gravest_first[] = { CHANGE_NOT_COMPARABLE, CHANGE_WORSE,
		                                             CHANGE_INCONCLUSIVE, CHANGE_BETTER,
		                                             CHANGE_SAME };

	if (comparison->corrupt)
		return CHANGE_CORRUPT;
	if (comparison->idle_metrics.count)
		return CHANGE_NOT_COMPARABLE;
	for_each(cell, comparison->cells, comparison->cell_count)
		if (cell->obstacle.kind)
			return CHANGE_NOT_COMPARABLE;
	for_each(verdict, gravest_first, ARRAY_SIZE(gravest_first))
		if (comparison->counts[*verdict])
			return *verdict;
	return CHANGE_NOT_COMPARABLE;
}

void compare_conclude(struct comparison *comparison)
{
	const struct compare_request *request = comparison->request;

	for_each(change, comparison->changes, comparison->change_count)
		if (change->gated)
			count_gated(comparison, change);
	if (comparison->gated && !request->gate->is_default)
		find_idle_metrics(comparison, request->gate);
	for (enum side side = BEFORE; side < SIDES; side++)
		for_each(run, request->runs[side]->items, request->runs[side]->count)
			if (run->summary.corrupt)
				comparison->corrupt = run->path;
	for_each(run, request->runs[AFTER]->items, request->runs[AFTER]->count)
		if (outcome_of(run).grade == GRADE_FAIL && !run->summary.corrupt)
			comparison->failed_run = run;
	comparison->verdict = verdict_on_all(comparison);
}
