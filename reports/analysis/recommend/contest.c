#include "reports/analysis/recommend/contest.h"

#include "reports/analysis/compare/noise.h"
#include "reports/analysis/recommend/objectives.h"
#include "reports/analysis/recommend/without_objective.h"

double contest_alpha(const struct run_facts *run)
{
	const struct run_profile *profile = &run->profile;

	if (profile->trials_max <= profile->trials)
		return GATE_ALPHA;
	return GATE_ALPHA / (double)(profile->trials_max - profile->trials + 1);
}

/* As `compare` would judge it, with the rival before and the cell after. */
static struct duel duel_of(const struct summary_cell *cell, const struct summary_cell *rival,
                           const struct metric *metric, double alpha)
{
	const struct gate gate = { .threshold = GATE_THRESHOLD_DEFAULT };
	const double sign = metric->better == BETTER_HIGHER ? 1 : -1;
	struct measurement found =
		noise_measure_trials(&cell_metric(rival, metric->name)->values,
	                             &cell_metric(cell, metric->name)->values, alpha);
	struct move move = gate_judge(&gate, metric, found.means[BEFORE], found.means[AFTER],
	                              found.low, found.high);
	struct range_of_change range =
		gate_possible_change(metric, move.before, found.low, found.high);
	struct duel duel = {
		.rival = rival,
		.metric = metric,
		.is_won = move.verdict == CHANGE_BETTER,
		.is_lost = move.verdict == CHANGE_WORSE,
		.is_open = move.verdict == CHANGE_INCONCLUSIVE,
		.margin = sign * move.change,
		.low = sign > 0 ? range.low : -range.high,
		.high = sign > 0 ? range.high : -range.low,
		.more_trials = NAN,
	};

	if (duel.is_open)
		duel.more_trials =
			noise_needed(&found, alpha, gate_margin(&gate, metric, move.before)) -
			found.count;
	return duel;
}

static bool beats(const struct ranking *ranking, const struct summary_cell *cell,
                  const struct summary_cell *rival)
{
	return duel_of(cell, rival, ranking->metric, ranking->alpha).is_won;
}

/* A probe has no policy to recommend. Its findings are those of a record without an objective. */
static const char *objective_of(const struct summary *summary, const struct summary_cell *cell)
{
	return cell->facts.is_probe ? NULL : summary->run.profile.objective;
}

/* The caller frees it. Groups that differ only in a policy's keys have the same. */
static char *contest_key(const struct summary *summary, const struct summary_cell *cell)
{
	auto_json json_t *params = json_copy(cell->facts.params);
	const char *key;
	json_t *value;

	json_object_foreach(cell->facts.params, key, value)
		if (objective_of(summary, cell) && text_after(key, "policy."))
			json_object_del(params, key);
	return result_point(cell->facts.workload ?: "", params);
}

static bool competes(const struct summary_cell *cell)
{
	return cell_is_valid(cell) && !cell_is_reference(&cell->facts);
}

/* Gives each group a finding, and a place in a contest. */
static void enter_groups(struct summary *summary)
{
	auto_json json_t *places = json_object();

	for_each_group(first, summary) {
		struct finding *finding = APPEND(summary->findings, summary->finding_count);
		auto_free char *key = contest_key(summary, first);
		size_t group_size = summary_group_size(summary, first);
		struct contest *contest;

		if (!json_object_get(places, key)) {
			json_object_set_new_nocheck(
				places, key, json_integer((json_int_t)summary->contest_count));
			APPEND(summary->contests, summary->contest_count)->first = first;
		}
		finding->group = first;
		finding->workload = text_copy(first->facts.workload);
		finding->params = json_incref(first->facts.params);
		finding->contest = (size_t)json_integer_value(json_object_get(places, key));
		contest = &summary->contests[finding->contest];
		contest->group_count++;
		for_each(cell, first, group_size)
			if (competes(cell))
				*APPEND(contest->cells, contest->cell_count) = cell;
	}
}

static enum doubt doubt_of(const struct summary *summary, const struct contest *contest,
                           const struct ranking *ranking)
{
	bool is_open = false, is_even = false, has_one_trial = contest->cells[0]->trials < 2;

	for_each(duel, contest->duels, contest->cell_count - 1) {
		is_open |= duel->is_open || duel->is_lost;
		is_even |= !duel->is_won;
		has_one_trial |= duel->rival->trials < 2;
	}
	if (contest->cell_count == 1)
		return DOUBT_NO_RIVAL;
	if (summary->corrupt)
		return DOUBT_CORRUPTION;
	if (contest->is_stand_in)
		return DOUBT_STAND_IN;
	if (has_one_trial)
		return DOUBT_ONE_TRIAL;
	if (is_open)
		return DOUBT_NOISE;
	if (is_even)
		return DOUBT_EQUAL;
	/* Only a record without an objective has a second test to pass. */
	if (ranking->beats != beats && ranking_rank_end(ranking, 0) > 1)
		return DOUBT_NOISE;
	return contest->cells[0]->settled == ANSWER_YES ? DOUBT_NONE : DOUBT_UNSETTLED;
}

/* The leader against the best of the rest, in each objective that was not the one ranked. */
static void weigh_other_objectives(struct contest *contest, double alpha)
{
	const struct ranking all = { contest->cells, contest->cell_count };
	auto_free const struct summary_cell **rivals = xcalloc(all.count, sizeof(*rivals));
	struct ranking rest = { rivals, all.count - 1 };

	memcpy(rivals, all.cells + 1, rest.count * sizeof(*rivals));
	for (enum objective other = 0; rest.count && other < OBJECTIVE_COUNT; other++) {
		rest.metric = objective_metric(&all, objective_names[other]);
		if (!rest.metric || rest.metric == contest->metric)
			continue;
		ranking_sort(&rest);
		contest->others[other] = duel_of(all.cells[0], rivals[0], rest.metric, alpha);
	}
}

/* Gives the ranking of its cells, whose metric is NULL if they have no figure in common. */
static struct ranking judge_contest(const struct summary *summary, struct contest *contest)
{
	const char *objective = objective_of(summary, contest->first);
	struct ranking ranking = { contest->cells, contest->cell_count, NULL,
		                   contest_alpha(&summary->run), beats };

	if (objective) {
		ranking.metric = objective_metric(&ranking, objective);
		contest->is_stand_in = !ranking.metric;
		ranking.metric = ranking.metric ?: objective_stand_in(&ranking);
	} else {
		ranking_without_objective(&ranking);
	}
	contest->metric = ranking.metric;
	contest->confidence = 1 - ranking.alpha;
	if (!ranking.metric)
		return ranking;
	ranking_sort(&ranking);
	contest->duels = xcalloc(contest->cell_count, sizeof(*contest->duels));
	for (size_t i = 1; i < contest->cell_count; i++)
		contest->duels[i - 1] = duel_of(contest->cells[0], contest->cells[i],
		                                ranking.metric, ranking.alpha);
	contest->doubt = doubt_of(summary, contest, &ranking);
	weigh_other_objectives(contest, ranking.alpha);
	return ranking;
}

/* A finding ranks only its own group, by its contest's metric and test. */
static void add_ranks(const struct summary *summary, struct finding *finding,
                      struct ranking ranking)
{
	size_t group_size = summary_group_size(summary, finding->group);
	auto_free const struct summary_cell **cells = xcalloc(group_size, sizeof(*cells));

	ranking.count = 0;
	for_each(cell, finding->group, group_size)
		if (competes(cell))
			cells[ranking.count++] = cell;
	ranking.cells = cells;
	ranking_sort(&ranking);
	finding->metric = xstrdup(ranking.metric->name);
	for (size_t i = 0; i < ranking.count;) {
		struct words *rank = APPEND(finding->ranks, finding->rank_count);

		for (size_t end = ranking_rank_end(&ranking, i); i < end; i++)
			words_add(rank, "%s", cells[i]->facts.policy ?: "");
	}
}

void recommend_policies(struct summary *summary)
{
	auto_free struct ranking *rankings = NULL;

	enter_groups(summary);
	rankings = xcalloc(summary->contest_count, sizeof(*rankings));
	for (size_t i = 0; i < summary->contest_count; i++)
		rankings[i] = judge_contest(summary, &summary->contests[i]);
	for_each(finding, summary->findings, summary->finding_count) {
		const struct contest *contest = &summary->contests[finding->contest];

		if (!contest->metric)
			continue;
		add_ranks(summary, finding, rankings[finding->contest]);
		if (!finding->group->facts.is_probe)
			finding->recommendation = recommendation_of(contest);
	}
}

void contests_choose_cells(const struct summary *summary, bool *is_wanted)
{
	memset(is_wanted, 0, summary->cell_count * sizeof(*is_wanted));
	for_each(contest, summary->contests, summary->contest_count) {
		if (!contest->metric || contest->doubt != DOUBT_NOISE ||
		    contest->first->facts.is_probe)
			continue;
		is_wanted[contest->cells[0] - summary->cells] = true;
		for_each(duel, contest->duels, contest->cell_count - 1)
			is_wanted[duel->rival - summary->cells] = duel->is_open || duel->is_lost;
	}
}
