/* The recommendation's error rates, on made-up trials with known noise. */
#include "base/random.h"
#include "reports/analysis/recommend/contest.h"
#include "reports/analysis/stats.h"
#include "support.h"

#define CELLS_MAX 6
#define REPEATS 600
#define TRIALS_MAX 10

struct experiment {
	size_t cells;
	uint64_t trials, trials_max; /* the second is 0 unless trials are added as needed */
	double means[CELLS_MAX];     /* of lookups a second, which are 1 where not given */
	double noises[CELLS_MAX];
};

struct outcome {
	bool is_proven;
	size_t leader;
	uint64_t trials[CELLS_MAX];
};

static double draw_normal(uint64_t *draws)
{
	double u = random_unit(random_at(1, (*draws)++)), v = random_unit(random_at(1, (*draws)++));

	return sqrt(-2 * log(1 - u)) * cos(2 * M_PI * v);
}

static void add_cell(struct summary *summary, const struct sample *trials)
{
	struct summary_cell *cell = APPEND(summary->cells, summary->cell_count);
	struct summary_metric *rate = APPEND(cell->metrics.items, cell->metrics.count);
	auto_sample struct sample sorted = sample_of(trials->values, trials->count);

	cell->facts.policy = xasprintf("p%zu", summary->cell_count);
	cell->facts.params = json_object();
	cell->status = TRIAL_VALID;
	cell->settled = ANSWER_YES;
	cell->trials = trials->count;
	rate->metric = metric_find("lookups_per_s");
	rate->median = sample_median(&sorted);
	for_each(value, trials->values, trials->count)
		*APPEND(rate->values.items, rate->values.count) = *value;
}

/* As the runner does: round after round, and beyond the least only for the cells that are wanted.
 */
static struct outcome carry_out(const struct experiment *plan, uint64_t *draws)
{
	struct sample trials[CELLS_MAX] = { 0 };
	bool is_wanted[CELLS_MAX] = { 0 };
	struct outcome outcome = { 0 };

	for (uint64_t round = 0; round < MAX(plan->trials, plan->trials_max); round++) {
		auto_summary struct summary summary = { 0 };

		for (size_t c = 0; c < plan->cells; c++)
			if (round < plan->trials || is_wanted[c])
				sample_add(&trials[c],
				           (plan->means[c] > 0 ? plan->means[c] : 1) +
				                   plan->noises[c] * draw_normal(draws));
		if (round + 1 < plan->trials)
			continue;
		summary.run.profile = (struct run_profile){ .objective = xstrdup("speed"),
			                                    .trials = plan->trials,
			                                    .trials_max = plan->trials_max };
		for_each(own, trials, plan->cells)
			add_cell(&summary, own);
		recommend_policies(&summary);
		contests_choose_cells(&summary, is_wanted);
		outcome.is_proven = summary.findings->recommendation->proven;
		outcome.leader = (size_t)(summary.contests->cells[0] - summary.cells);
	}
	for (size_t c = 0; c < plan->cells; c++) {
		outcome.trials[c] = trials[c].count;
		sample_free(&trials[c]);
	}
	return outcome;
}

static double share_proven(const struct experiment *plan, size_t repeats)
{
	uint64_t draws = 0;
	size_t proven = 0;

	for (size_t i = 0; i < repeats; i++)
		proven += carry_out(plan, &draws).is_proven;
	return (double)proven / (double)repeats;
}

TEST(equal_cells_seldom_give_a_proven_winner)
{
	static const struct experiment plans[] = {
		{ 2, 3, .noises = { 0.15, 0.15 } },
		{ 2, 10, .noises = { 0.15, 0.15 } },
		{ 2, 3, .noises = { 0.02, 0.15 } },
		{ 6, 5, .noises = { 0.1, 0.1, 0.1, 0.1, 0.1, 0.1 } },
		{ 2, 3, TRIALS_MAX, .noises = { 0.15, 0.15 } },
		{ 4, 3, TRIALS_MAX, .noises = { 0.02, 0.05, 0.1, 0.15 } },
	};

	for_each(plan, plans, ARRAY_SIZE(plans)) {
		double share = share_proven(plan, plan->trials_max ? REPEATS / 3 : REPEATS);

		print_message("%zu cells, %d to %d trials: %.1f%% proven\n", plan->cells,
		              (int)plan->trials, (int)MAX(plan->trials, plan->trials_max),
		              100 * share);
		assert_true(share <= 0.05);
	}
}

TEST(added_trials_prove_a_gap_that_three_seldom_do)
{
	struct experiment plan = { 2, 3, .means = { 1.15 }, .noises = { 0.05, 0.05 } };

	assert_true(share_proven(&plan, 100) < 0.7);
	plan.trials_max = TRIALS_MAX;
	assert_true(share_proven(&plan, 100) > 0.9);
}

TEST(trials_stop_once_the_answer_is_known)
{
	const struct experiment clear = { 3, 3, TRIALS_MAX, { 1, 2, 1 }, { 0.001, 0.001, 0.001 } };
	const struct experiment equal = { 2, 3, TRIALS_MAX, .noises = { 0.0001, 0.0001 } };
	const struct experiment close = { 3, 3, TRIALS_MAX, { 0.1, 1, 1 }, { 0.001, 0.05, 0.05 } };
	uint64_t draws = 0;
	struct outcome outcome = carry_out(&clear, &draws);

	assert_true(outcome.is_proven && outcome.leader == 1);
	assert_int_equal(outcome.trials[0] + outcome.trials[1] + outcome.trials[2], 9);
	outcome = carry_out(&equal, &draws);
	assert_true(!outcome.is_proven && outcome.trials[0] == 3);
	outcome = carry_out(&close, &draws);
	assert_int_equal(outcome.trials[0], 3);
	assert_true(outcome.trials[1] == TRIALS_MAX && outcome.trials[2] == TRIALS_MAX);
}

RUN_TESTS(cmocka_unit_test(equal_cells_seldom_give_a_proven_winner),
          cmocka_unit_test(added_trials_prove_a_gap_that_three_seldom_do),
          cmocka_unit_test(trials_stop_once_the_answer_is_known))
