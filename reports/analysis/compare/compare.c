#include "reports/analysis/compare/compare.h"

#include "reports/analysis/compare/conclude.h"
#include "reports/analysis/compare/noise.h"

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

static bool are_counterparts(const struct compare_request *request, const struct result_cell *a,
                             const struct result_cell *b)
{
	return request->of_policies ? text_equal(a->point, b->point) : text_equal(a->key, b->key);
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
	if (!result_cell_is_like(cell, model))
		return OBSTACLE_WORKLOADS_DIFFER;
	if (side == AFTER && !request->of_policies &&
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
			if (are_counterparts(request, cell, compared->model) &&
			    compare_side_has(request, side, cell))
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

	cell->model = model;
	if (request->of_policies) {
		cell->policy = request->names[AFTER];
		cell->name = xasprintf("%s%s", cell->policy,
		                       text_after(model->name, request->names[BEFORE]) ?: "");
	} else {
		cell->policy = model->summary->facts.policy;
		cell->name = xstrdup(model->name);
	}
	find_counterparts(request, BEFORE, cell);
	find_counterparts(request, AFTER, cell);
	for_each_metric(metric)
		comparison->gated += gate_covers(request->gate, model->summary, metric);
}

static bool is_listed(const struct comparison *comparison, const struct result_cell *cell)
{
	for_each(listed, comparison->cells, comparison->cell_count)
		if (are_counterparts(comparison->request, listed->model, cell))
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

	*move = gate_judge(gate, metric, found.means[BEFORE], found.means[AFTER], found.low,
	                   found.high);
	change->delta = move->after - move->before;
	change->low = found.low / fabs(move->before);
	change->high = found.high / fabs(move->before);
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
		change->needs[found.unit] = true;
		change->needed =
			noise_needed(&found, alpha, gate_margin(gate, metric, move->before));
		change->obstacle.kind = isnan(found.low) ? OBSTACLE_ONE_TRIAL : OBSTACLE_NONE;
	}
}

static void add_changes(struct comparison *comparison, const struct compared_cell *cell,
                        double alpha)
{
	for_each_metric(metric) {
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
			.gated = gate_covers(comparison->request->gate, cell->model->summary,
			                     metric),
			.obstacle = metric_obstacle(comparison, cell, metric->name),
		};
		if (!change->obstacle.kind)
			judge(comparison, change, alpha);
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
