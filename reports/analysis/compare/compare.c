#include "reports/analysis/compare/compare.h"

#include "reports/analysis/compare/conclude.h"
#include "reports/analysis/compare/noise.h"
#include "reports/analysis/compare/sides.h"
#include "reports/analysis/recommend/contest.h"

static const char *boot_of(const struct result *run)
{
	return run->summary.run.platform.boot_id;
}

/* Runs are grouped by boot if there are several of those, and are otherwise each a group. */
static struct compared_side side_of(const char *name, const struct results *runs)
{
	struct compared_side side = { name, runs->count,
		                      .groups = xcalloc(runs->count, sizeof(size_t)) };

	for (size_t i = 0; i < runs->count; i++) {
		while (!text_equal(boot_of(&runs->items[side.groups[i]]), boot_of(&runs->items[i])))
			side.groups[i]++;
		side.boots += side.groups[i] == i;
	}
	for (size_t i = 0; side.boots == 1 && i < runs->count; i++)
		side.groups[i] = i;
	side.unit = side.boots > 1 ? SAMPLE_BOOT : side.runs > 1 ? SAMPLE_RUN : SAMPLE_TRIAL;
	return side;
}

static bool is_counterpart(const struct compare_request *request, const struct result_cell *cell,
                           const char *key)
{
	auto_free char *own =
		compare_chooses_cells(request) ? compare_counterpart_key(request, cell) : NULL;

	return text_equal(own ?: cell->key, key);
}

/* Demotion that has stopped working writes less, and would pass for an improvement. */
static bool has_stopped_acting(const struct summary_cell *before, const struct summary_cell *after)
{
	return before->acted && !after->acted &&
	       (json_object_size(before->facts.knobs) ||
	        json_object_size(before->facts.controllers)) &&
	       json_equal(before->facts.knobs, after->facts.knobs);
}

/* Why a run's cell, which may be NULL, cannot stand beside the model. */
static enum obstacle_kind cell_obstacle(const struct compare_request *request, enum side side,
                                        const struct result *run, const struct result_cell *cell,
                                        const struct result_cell *model)
{
	if (side == BEFORE && !result_cell_is_valid(cell))
		return OBSTACLE_NONE;
	if (run->summary.run.platform.emulated != model->is_emulated)
		return OBSTACLE_ONE_EMULATED;
	if (!cell)
		return OBSTACLE_CELL_MISSING;
	if (!result_cell_is_valid(cell))
		return OBSTACLE_CELL_NOT_VALID;
	if (!result_cell_is_like(cell, model) &&
	    !(side == AFTER && compare_varies_workload(request)))
		return OBSTACLE_WORKLOADS_DIFFER;
	if (side == AFTER && !compare_chooses_cells(request) &&
	    has_stopped_acting(model->summary, cell->summary))
		return OBSTACLE_STOPPED_ACTING;
	return OBSTACLE_NONE;
}

static void find_counterparts(const struct compare_request *request, enum side side,
                              struct compared_cell *compared)
{
	const struct results *runs = request->runs[side];
	const struct result_cell **found = xcalloc(runs->count, sizeof(*found));

	compared->found[side] = found;
	for_each(run, runs->items, runs->count) {
		for_each(cell, run->cells, run->cell_count)
			if (compare_side_has(request, side, cell) &&
			    is_counterpart(request, cell, compared->key))
				*found = cell;
		if (!compared->obstacle.kind)
			compared->obstacle = (struct obstacle){
				cell_obstacle(request, side, run, *found, compared->model), *found
			};
		found++;
	}
}

static void add_cell(struct comparison *comparison, const struct result_cell *model)
{
	const struct compare_request *request = comparison->request;
	struct compared_cell *cell = APPEND(comparison->cells, comparison->cell_count);
	const struct result_cell *named;

	cell->model = model;
	cell->key = compare_counterpart_key(request, model);
	find_counterparts(request, BEFORE, cell);
	find_counterparts(request, AFTER, cell);
	/* Where the sides are different cells, a row is named after the one that is judged. */
	named = compare_chooses_cells(request) && cell->found[AFTER][0] ? cell->found[AFTER][0]
	                                                                : model;
	cell->name = xstrdup(named->name);
	cell->policy = request->policies[AFTER] ?: named->summary->facts.policy;
	cell->params = json_incref(named->summary->facts.params);
	for_each(figure, model->summary->metrics.items, model->summary->metrics.count)
		comparison->gated += gate_covers(request->gate, model->summary, figure->metric);
}

static bool is_listed(const struct comparison *comparison, const struct result_cell *cell)
{
	for_each(listed, comparison->cells, comparison->cell_count)
		if (is_counterpart(comparison->request, cell, listed->key))
			return true;
	return false;
}

static void list_cells(struct comparison *comparison, enum side side)
{
	const struct results *runs = comparison->request->runs[side];

	for_each(run, runs->items, runs->count) {
		for_each(cell, run->cells, run->cell_count) {
			if (!result_cell_is_valid(cell) ||
			    !compare_side_has(comparison->request, side, cell) ||
			    is_listed(comparison, cell))
				continue;
			if (side == BEFORE)
				add_cell(comparison, cell);
			else
				words_add_once(&comparison->new_cells, "%s", cell->name);
		}
	}
}

static bool have_same_costs(const struct result_cell *a, const struct result_cell *b)
{
	for (enum cost_kind kind = 0; a->costs && b->costs && kind < COST_KINDS; kind++)
		if (a->costs->of[kind].value != b->costs->of[kind].value)
			return false;
	return true;
}

static struct obstacle metric_obstacle(const struct comparison *comparison,
                                       const struct compared_cell *cell, const char *metric)
{
	if (cell->obstacle.kind)
		return cell->obstacle;
	for_each(after, cell->found[AFTER], comparison->sides[AFTER].runs) {
		const struct summary_metric *figure = cell_metric((*after)->summary, metric);

		if (isnan(figure->median))
			return (struct obstacle){ OBSTACLE_METRIC_MISSING, *after };
		if (figure->lower_bound != cell_metric(cell->model->summary, metric)->lower_bound)
			return (struct obstacle){ OBSTACLE_ONE_LOWER_BOUND, *after };
		if (text_equal(metric, "modelled_slowdown") &&
		    !have_same_costs(*after, cell->model))
			return (struct obstacle){ OBSTACLE_COSTS_DIFFER, *after };
	}
	return (struct obstacle){ OBSTACLE_NONE };
}

static struct numbers all_values(const struct comparison *comparison, const struct change *change,
                                 enum side side)
{
	struct numbers all = { 0 };

	for_each(cell, change->cell->found[side], comparison->sides[side].runs) {
		const struct summary_metric *figure;

		if (!result_cell_is_valid(*cell))
			continue;
		figure = cell_metric((*cell)->summary, change->move.metric->name);
		for_each(value, figure->values.items, figure->values.count)
			*APPEND(all.items, all.count) = *value;
	}
	return all;
}

static void judge(const struct comparison *comparison, struct change *change, double alpha)
{
	const struct gate *gate = comparison->request->gate;
	const struct metric *metric = change->move.metric;
	struct measurement found = noise_measure(comparison, change->cell, metric, alpha);
	struct move *move = &change->move;
	struct range_of_change range;

	*move = gate_judge(gate, metric, found.means[BEFORE], found.means[AFTER], found.low,
	                   found.high);
	change->delta = move->after - move->before;
	range = gate_possible_change(metric, move->before, found.low, found.high);
	change->low = range.low;
	change->high = range.high;
	change->is_measured = true;
	change->geometric = found.is_logarithmic;
	change->is_judged = !(metric->timed && change->cell->model->is_emulated);
	change->moved = change->is_judged &&
	                (move->verdict == CHANGE_WORSE || move->verdict == CHANGE_BETTER);
	if (!change->is_judged || (change->moved && metric->better == BETTER_NEITHER)) {
		change->obstacle.kind =
			change->moved ? OBSTACLE_NO_DIRECTION : OBSTACLE_EMULATED_TIME;
		move->verdict = CHANGE_NOT_COMPARABLE;
	}
	if (!change->gated)
		return;

	change->decides = true;
	change->uses_history = found.uses_history;
	change->history_suffices = found.history_suffices;
	change->few_runs = found.has_few_runs;
	change->values[BEFORE] = all_values(comparison, change, BEFORE);
	change->values[AFTER] = all_values(comparison, change, AFTER);
	if (move->verdict == CHANGE_INCONCLUSIVE) {
		const double worst = metric->better == BETTER_HIGHER ? -found.low : found.high;

		change->may_be_worse = !(worst <= gate_margin(gate, metric, move->before));
		change->needs[found.unit] = true;
		change->needed =
			noise_needed(&found, alpha, gate_margin(gate, metric, move->before));
		change->obstacle.kind = isnan(found.low) ? OBSTACLE_ONE_TRIAL : OBSTACLE_NONE;
	}
}

/*
 * Between cells of one run, the metric that the run was ranked by is judged as it was there, so
 * that a report and a comparison never disagree. For any other this gives NAN.
 */
static double alpha_of_ranking(const struct compare_request *request, const struct metric *metric)
{
	const struct summary *run = &request->runs[BEFORE]->items->summary;

	if (!request->shares_runs || request->runs[BEFORE]->count > 1 ||
	    !run->run.profile.objective)
		return NAN;
	for_each(finding, run->findings, run->finding_count)
		if (finding->recommendation && text_same(finding->metric, metric->name))
			return contest_alpha(&run->run);
	return NAN;
}

static void add_changes(struct comparison *comparison, const struct compared_cell *cell,
                        double alpha)
{
	const struct summary_metrics *figures = &cell->model->summary->metrics;

	for_each(figure, figures->items, figures->count) {
		const struct metric *metric = figure->metric;
		double ranking_alpha = alpha_of_ranking(comparison->request, metric);
		struct change *change;

		if (isnan(result_cell_median(cell->model, metric)))
			continue;
		change = APPEND(comparison->changes, comparison->change_count);
		*change = (struct change){
			cell,
			{ metric, NAN, NAN, NAN, CHANGE_NOT_COMPARABLE },
			.delta = NAN,
			.low = NAN,
			.high = NAN,
			.confidence = NAN,
			.gated = gate_covers(comparison->request->gate, cell->model->summary,
			                     metric),
			.obstacle = metric_obstacle(comparison, cell, metric->name),
		};
		if (!isnan(ranking_alpha))
			change->confidence = 1 - ranking_alpha;
		if (!change->obstacle.kind)
			judge(comparison, change, isnan(ranking_alpha) ? alpha : ranking_alpha);
	}
}

void compare_runs(const struct compare_request *request, struct comparison *comparison)
{
	const struct result *before = request->runs[BEFORE]->items,
			    *after = request->runs[AFTER]->items;
	struct compared_side *sides = comparison->sides;
	double alpha;

	*comparison = (struct comparison){ request, .format = 1,
		                           .emulated = before->summary.run.platform.emulated,
		                           .strict = request->is_strict,
		                           .threshold = request->gate->threshold };
	for (enum side side = BEFORE; side < SIDES; side++) {
		sides[side] = side_of(request->names[side], request->runs[side]);
		list_cells(comparison, side);
	}
	comparison->shares_a_boot = sides[BEFORE].boots == 1 && sides[AFTER].boots == 1 &&
	                            text_equal(boot_of(before), boot_of(after));

	/* A false "worse" needs the interval to miss on one side, which has half of its alpha. */
	alpha = 2 * GATE_ALPHA / (double)MAX(comparison->gated, 2);
	comparison->confidence = 1 - alpha;
	for_each(cell, comparison->cells, comparison->cell_count)
		add_changes(comparison, cell, alpha);
	compare_conclude(comparison);
}
