/* Judges a profile's checks against each cell's median. */
#include "reports/analysis/run/run.h"

static bool matches(const char *wanted, const char *name)
{
	return !wanted || text_equal_nocase(wanted, name ?: "");
}

/* A policy that cannot run here is passed over, but a node that was not probed is not. */
static bool covers(const struct planned_check *check, const struct summary_cell *cell)
{
	const struct recorded_pair *pair = cell->facts.pair;

	if (check->nodes != CHECK_ANY_NODES &&
	    !(pair && pair->is_local && pair->is_slow == (check->nodes == CHECK_SLOW_NODES)))
		return false;
	return matches(check->policy, cell->facts.policy) &&
	       matches(check->workload, cell->facts.workload) &&
	       (pair || cell->status != TRIAL_SKIPPED);
}

static bool has_figure(const struct summary_cell *cell, const struct metric *metric)
{
	const struct summary_metric *entry = cell_metric(cell, metric->name);

	return cell_is_valid(cell) && !isnan(entry->median) && !entry->emulated;
}

/* The same probe on its CPUs' own node, or the same workload placed in the fast tier. */
static const struct summary_cell *dram_cell(const struct summary *summary,
                                            const struct cell_facts *cell)
{
	auto_json json_t *params = json_copy(cell->params);

	if (cell->pair)
		doc_set_number(params, "workload.memory_node", cell->pair->cpu_node);
	for_each(other, summary->cells, summary->cell_count)
		if (text_same(other->facts.workload, cell->workload) &&
		    json_equal(other->facts.params, params) &&
		    (cell->pair ? text_same(other->facts.policy, cell->policy)
		                : other->facts.placement == PLACEMENT_FAST))
			return other;
	return NULL;
}

/* These two give the figure that a ratio is of, and whether it is fit for that. */
static struct judgement dram_figure(const struct summary *summary, const struct cell_facts *cell,
                                    const struct metric *metric, double *figure)
{
	const struct summary_cell *dram = dram_cell(summary, cell);

	if (!dram)
		return NOT_JUDGED(cell->pair ? CAUSE_NO_DRAM_PROBE : CAUSE_NO_DRAM_POLICY);
	*figure = cell_median(dram, metric->name);
	if (!has_figure(dram, metric))
		return NOT_JUDGED(CAUSE_NO_DRAM_FIGURE, .cell = dram);
	if (cell_metric(dram, metric->name)->lower_bound || *figure == 0)
		return NOT_JUDGED(CAUSE_DRAM_FIGURE_UNFIT);
	return PASSED;
}

static struct judgement firmware_figure(const struct summary *summary,
                                        const struct cell_facts *cell, const struct metric *metric,
                                        double *figure)
{
	const struct platform_node *node =
		cell->pair ? platform_node(&summary->run.platform, cell->pair->memory_node) : NULL;

	if (node)
		*figure = metric->unit == UNIT_NS ? node->firmware_latency_ns
		                                  : node->firmware_bandwidth_bytes_per_s;
	if (!cell->pair || !cell->pair->is_local)
		return NOT_JUDGED(CAUSE_NOT_NEAREST_CPUS);
	return *figure > 0 ? PASSED : NOT_JUDGED(CAUSE_NO_FIRMWARE_FIGURE);
}

/* `verdict` is for a value beyond them. Either limit may be NAN. */
static struct judgement apply_limits(double value, bool is_lower_bound, double min, double max,
                                     enum verdict verdict)
{
	if (is_lower_bound && !(value > max) && (!isnan(max) || value < min))
		return NOT_JUDGED(CAUSE_ONLY_LOWER_BOUND);
	if (value < min || value > max)
		return (struct judgement){ verdict, CAUSE_BEYOND_LIMIT, value,
			                   value < min ? min : max };
	return PASSED;
}

/* How far inside the nearer limit the value is, as a share of that limit. */
static double margin_of(double value, double min, double max)
{
	return fmin(min != 0 ? (value - min) / fabs(min) : NAN,
	            max != 0 ? (max - value) / fabs(max) : NAN);
}

/* A verdict on hardware must not rest on a time that is not the memory's own. */
static struct judgement doubt(const struct summary *summary, const struct summary_cell *cell,
                              const struct metric *metric, struct judgement so_far)
{
	const struct platform_node *node =
		platform_node(&summary->run.platform, cell->facts.pair->memory_node);
	const char *flattering = flags_text(&cell->flags, FLAG_CACHED);
	enum flag_kind handicap = metric->unit == UNIT_NS ? FLAG_FEW_HUGE_PAGES : FLAG_UNSATURATED;
	const char *unfair =
		flags_text(&cell->flags, FLAG_BUSY) ?: flags_text(&cell->flags, handicap);

	if (so_far.verdict != VERDICT_FAIL)
		return flattering ? NOT_JUDGED(CAUSE_RECORDED, .recorded = flattering) : so_far;
	if (unfair)
		return NOT_JUDGED(CAUSE_BEYOND_BUT_FLAGGED, so_far.found, so_far.expected, unfair);
	if (summary->run.tiers.nodes[TIER_FAST].count > 1 && node && isnan(node->socket))
		return NOT_JUDGED(CAUSE_BEYOND_BUT_MAYBE_FAR, so_far.found, so_far.expected);
	return so_far;
}

static void find_value(const struct summary *summary, const struct planned_check *check,
                       const struct metric *metric, struct check_result *result)
{
	const struct summary_cell *cell = &summary->cells[result->cell];
	struct judgement *judgement = &result->judgement;

	result->value = cell_median(cell, metric->name);
	if (!has_figure(cell, metric))
		*judgement = NOT_JUDGED(CAUSE_NO_FIGURE, .cell = cell);
	if (check->relative_to == REFERENCE_NONE)
		return;

	result->has_reference = true;
	judgement_worsen(
		judgement,
		check->relative_to == REFERENCE_DRAM
			? dram_figure(summary, &cell->facts, metric, &result->reference)
			: firmware_figure(summary, &cell->facts, metric, &result->reference));
	result->value =
		judgement->verdict == VERDICT_PASS ? result->value / result->reference : NAN;
}

static void judge_value(const struct summary *summary, const struct planned_check *check,
                        const struct metric *metric, struct check_result *result)
{
	const struct summary_cell *cell = &summary->cells[result->cell];
	bool is_bound = cell_metric(cell, metric->name)->lower_bound;
	double value = result->value;

	result->judgement = apply_limits(value, is_bound, check->min, check->max, VERDICT_FAIL);
	judgement_worsen(&result->judgement, apply_limits(value, is_bound, check->warn_min,
	                                                  check->warn_max, VERDICT_WARN));
	if (metric->timed && summary->run.device && cell->facts.pair)
		result->judgement = doubt(summary, cell, metric, result->judgement);

	result->has_margin = result->judgement.verdict != VERDICT_NOT_JUDGED;
	if (result->has_margin)
		result->margin = margin_of(value, check->min, check->max);
	if (result->has_margin && isnan(result->margin))
		result->margin = margin_of(value, check->warn_min, check->warn_max);
}

static void judge_cell(const struct summary *summary, struct check *check, size_t cell)
{
	const struct metric *metric = check->metric;
	struct check_result *result = check_add_result(check, SUBJECT_CELL);

	result->has_cell = result->has_value = true;
	result->cell = cell;
	if (!metric) {
		result->judgement = NOT_JUDGED(CAUSE_UNKNOWN_METRIC);
		return;
	}
	find_value(summary, &check->planned, metric, result);
	if (result->judgement.verdict == VERDICT_PASS)
		judge_value(summary, &check->planned, metric, result);
}

void judge_metrics(struct summary *summary, const struct manifest *manifest)
{
	static const enum cause why_no_cells[] = {
		[CHECK_ANY_NODES] = CAUSE_ALL_SKIPPED,
		[CHECK_SLOW_NODES] = CAUSE_NO_SLOW_PROBED,
		[CHECK_FAST_NODES] = CAUSE_NO_FAST_PROBED,
	};

	for_each(planned, manifest->checks, manifest->check_count) {
		struct check *check = summary_add_check(summary);

		schema_copy(&planned_check_schema, planned, &check->planned);
		check->metric = summary_find_metric(summary, planned->metric ?: "");
		for (size_t i = 0; i < summary->cell_count; i++)
			if (covers(planned, &summary->cells[i]))
				judge_cell(summary, check, i);
		if (!check->result_count)
			check->judgement = NOT_JUDGED(why_no_cells[planned->nodes]);
		check_conclude(check);
	}
}
