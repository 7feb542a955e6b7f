#include "reports/analysis/trend/follow.h"

#include "model/record/record.h"
#include "reports/analysis/trend/steps.h"

#define RECENT_NIGHTS 10
#define DAY_S (24 * 60 * 60)

/* A series without its gaps, while it is being fitted. */
struct fit {
	struct trend *trend;
	struct series *series;
	const struct gate *gate;
	struct sample values; /* in order of time */
	size_t *night_of;     /* for each of those */
	struct sample pinned; /* from the baseline */
	bool is_logarithmic;  /* as noise is a share, both are logarithms unless a value is 0 */
	struct steps steps;
};

static void fit_free(struct fit *fit)
{
	sample_free(&fit->values);
	sample_free(&fit->pinned);
	steps_free(&fit->steps);
	free(fit->night_of);
}

static double plain(const struct fit *fit, double value)
{
	return fit->is_logarithmic ? exp(value) : value;
}

static struct move move_between(const struct fit *fit, double before, double after)
{
	return gate_judge(fit->gate, fit->series->metric, before, after, after - before,
	                  after - before);
}

/* From a level that was, to the latest one; it is worse only beyond the noise of one night. */
static struct move move_until_now(const struct fit *fit, double before)
{
	const struct steps *steps = &fit->steps;
	double now = steps_mean(&fit->steps, steps->starts[steps->count - 1], fit->values.count),
	       noise = sqrt(steps->noise.variance + 2 * steps->wander_variance);

	return gate_judge(fit->gate, fit->series->metric, before, plain(fit, now),
	                  plain(fit, now - noise) - before, plain(fit, now + noise) - before);
}

static void add_change_point(const struct fit *fit, size_t start, struct move move)
{
	struct trend *trend = fit->trend;
	const struct result *first = trend->nights[fit->night_of[start]].result,
			    *previous = trend->nights[fit->night_of[start - 1]].result;
	const struct move lasting = move_until_now(fit, move.before);
	bool is_last = start == fit->steps.starts[fit->steps.count - 1];

	if (move.verdict == CHANGE_SAME)
		return;
	*APPEND(trend->change_points, trend->change_point_count) = (struct change_point){
		.cell = fit->series->cell,
		.move = move,
		.has_recovered =
			move.verdict == CHANGE_WORSE && !is_last && lasting.verdict != CHANGE_WORSE,
		.lasting_size = fmin(move_size(&move), move_size(&lasting)),
		.night = fit->night_of[start],
		.run = first->path,
		.kernel = first->summary.run.platform.kernel,
		.previous_run = previous->path,
		.previous_kernel = previous->summary.run.platform.kernel,
	};
}

static void add_levels(const struct fit *fit)
{
	struct series *series = fit->series;
	const struct steps *steps = &fit->steps;

	for (size_t i = 0; i <= steps->count; i++) {
		size_t start = i ? steps->starts[i - 1] : 0,
		       end = i < steps->count ? steps->starts[i] : fit->values.count;
		double level = plain(fit, steps_mean(&fit->steps, start, end));

		*APPEND(series->levels, series->level_count) =
			(struct level){ fit->night_of[start], level };
		if (i)
			add_change_point(fit, start,
			                 move_between(fit, series->levels[i - 1].value, level));
	}
}

static void add_slope(const struct fit *fit)
{
	double middle = steps_mean(&fit->steps, 0, fit->values.count),
	       half = fit->steps.slope * (double)(fit->values.count - 1) / 2;
	struct move move = move_between(fit, plain(fit, middle - half), plain(fit, middle + half));

	if (move.verdict != CHANGE_SAME)
		*APPEND(fit->trend->drifts, fit->trend->drift_count) =
			(struct drift){ fit->series->cell, move, DRIFT_FROM_FIRST_NIGHT };
}

/* The baseline's runs are taken to be as noisy as the nights are. */
static void add_baseline_drift(const struct fit *fit, double alpha)
{
	const struct steps *steps = &fit->steps;
	struct series *series = fit->series;
	size_t count = fit->values.count,
	       last_step = steps->count ? steps->starts[steps->count - 1] : 0,
	       start = MAX(count - MIN(count, RECENT_NIGHTS), last_step);
	double recent = steps_mean(&fit->steps, start, count), base = 0, half, low, high;
	struct range_of_change range;
	struct estimate noise = steps->noise;
	struct move move;

	for_each(value, fit->pinned.values, fit->pinned.count)
		base += *value / (double)fit->pinned.count;
	base = plain(fit, base);
	noise.variance *= 1 / (double)(count - start) + 1 / (double)fit->pinned.count;
	noise.variance += 2 * steps->wander_variance;
	half = stats_half_width(noise, alpha);
	low = plain(fit, recent - half) - base;
	high = plain(fit, recent + half) - base;
	move = gate_judge(fit->gate, series->metric, base, plain(fit, recent), low, high);
	range = gate_possible_change(series->metric, base, low, high);

	series->has_baseline = true;
	series->baseline = (struct drift){ series->cell,         move,      DRIFT_FROM_BASELINE,
		                           .has_interval = true, range.low, range.high };
	if (move.verdict == CHANGE_WORSE || move.verdict == CHANGE_BETTER)
		*APPEND(fit->trend->drifts, fit->trend->drift_count) = series->baseline;
}

static size_t count_like(const struct trend *trend, const struct result_cell *model)
{
	size_t count = 0;

	if (!result_cell_is_valid(model))
		return 0;
	for_each(night, trend->nights, trend->night_count)
		count += result_cell_is_like(result_find_cell(night->result, model), model);
	return count;
}

/* The baseline's workload, or the latest with enough nights, so that an odd night hides nothing. */
static const struct result_cell *
choose_model(const struct trend *trend, const struct series *series, const struct results *baseline)
{
	const struct result_cell *model =
		baseline->count ? result_find_cell(baseline->items, series->cell) : NULL;

	if (count_like(trend, model))
		return model;
	for (size_t i = series->latest + 1; i-- > 0;) {
		model = result_find_cell(trend->nights[i].result, series->cell);
		if (count_like(trend, model) >= STEPS_POINTS_MIN)
			return model;
	}
	return series->cell;
}

/* Adds the cell's median to a sample, if it has one that can stand beside the model's. */
static double take_value(struct fit *fit, const struct result_cell *cell,
                         const struct result_cell *model, struct sample *into)
{
	double value = result_cell_is_like(cell, model)
	                       ? result_cell_median(cell, fit->series->metric)
	                       : NAN;

	if (!isnan(value)) {
		sample_add(into, value);
		fit->is_logarithmic &= value > 0;
	}
	return value;
}

static void take_logarithms(struct sample *sample)
{
	for_each(value, sample->values, sample->count)
		*value = log(*value);
}

static void collect_values(struct fit *fit, const struct results *baseline)
{
	const struct trend *trend = fit->trend;
	struct series *series = fit->series;
	const struct result_cell *model = choose_model(trend, series, baseline);

	for (size_t i = 0; i < trend->night_count; i++) {
		const struct result *run = trend->nights[i].result;
		const struct result_cell *cell = result_find_cell(run, model);
		double value = take_value(fit, cell, model, &fit->values);

		*APPEND(series->values.items, series->values.count) = value;
		if (!isnan(value))
			fit->night_of[fit->values.count - 1] = i;
		series->stopped_at = isnan(value) ? series->stopped_at ?: run : NULL;
		series->is_expected = cell != NULL;
		series->has_other_workloads |=
			result_cell_is_valid(cell) && !result_cell_is_like(cell, model);
	}
	for_each(run, baseline->items, baseline->count)
		take_value(fit, result_find_cell(run, model), model, &fit->pinned);
	series->is_expected |= fit->pinned.count > 0;
	series->is_unlike_baseline = baseline->count && !fit->pinned.count;
	if (fit->is_logarithmic) {
		take_logarithms(&fit->values);
		take_logarithms(&fit->pinned);
	}
}

static void follow_series(struct trend *trend, struct series *series,
                          const struct results *baseline, const struct gate *gate)
{
	CLEANUP(fit_free) struct fit fit = { trend, series, gate, .is_logarithmic = true };
	double alpha = GATE_ALPHA / (double)trend->series_count;

	fit.night_of = xcalloc(trend->night_count, sizeof(*fit.night_of));
	collect_values(&fit, baseline);
	if (fit.values.count < STEPS_POINTS_MIN)
		return;
	trend->has_enough_nights = true;
	fit.steps = steps_find(fit.values.values, fit.values.count, alpha);
	if (fit.steps.slope == 0)
		add_levels(&fit);
	else
		add_slope(&fit);
	if (fit.pinned.count)
		add_baseline_drift(&fit, alpha);
}

static bool is_listed(const struct trend *trend, const struct result_cell *cell,
                      const struct metric *metric)
{
	for_each(series, trend->series, trend->series_count)
		if (series->metric == metric && text_equal(series->cell->key, cell->key))
			return true;
	return false;
}

/* Adds a series for each gated metric that no later night has. */
static void list_series(struct trend *trend, size_t night, const struct gate *gate)
{
	const struct result *run = trend->nights[night].result;

	for_each(cell, run->cells, run->cell_count) {
		for_each(metric, gate->metrics, gate->metric_count)
			if (gate_covers(gate, cell->summary, *metric) &&
			    !is_listed(trend, cell, *metric))
				*APPEND(trend->series, trend->series_count) =
					(struct series){ cell, night, *metric };
	}
}

static void add_night(struct trend *trend, const struct result *result)
{
	const struct run_facts *run = &result->summary.run;
	struct wear *wear = &trend->wear;

	*APPEND(trend->nights, trend->night_count) = (struct night){
		result, result->summary.corrupt ? "corrupt" : run_status_schema.names[run->status],
		outcome_of(result)
	};
	words_add_once(&trend->hosts, "%s", run->platform.hostname);
	if (run->written_bytes >= 0)
		wear->written_bytes = fmax(wear->written_bytes, 0) + run->written_bytes;
	else
		wear->nights_unknown++;
	if (run->tiers.ssd_endurance_bytes > 0)
		wear->endurance_bytes =
			run->tiers.ssd_endurance_bytes * (double)MAX(run->tiers.drive_count, 1);
}

/*
 * A night that died has no start to sort it by, so its name places it. A stray folder is no night:
 * one that is has the note of its failure, or a part of a result.
 */
static void find_dead_nights(struct trend *trend)
{
	const char *latest = trend->nights[trend->night_count - 1].result->path;

	for_each(skipped, trend->skipped, trend->skipped_count) {
		if (skipped->result->is_of_a_run && strverscmp(skipped->result->path, latest) > 0) {
			trend->first_dead = trend->first_dead ?: skipped;
			trend->last_dead = skipped;
			trend->dead_count++;
		}
	}
}

/* A night with no comparison was pinned, so those before it had another baseline. */
static void find_alarms(struct trend *trend)
{
	const size_t first = trend->night_count - MIN(trend->night_count, RECENT_NIGHTS);

	for (size_t i = trend->night_count;
	     i-- > first && trend->nights[i].result->comparison_link;) {
		if (trend->nights[i].result->was_worse) {
			trend->last_alarm = trend->last_alarm ?: &trend->nights[i];
			trend->alarm_count++;
		}
	}
}

static void find_worst(struct trend *trend)
{
	for_each(step, trend->change_points, trend->change_point_count) {
		if (step->move.verdict != CHANGE_WORSE)
			continue;
		trend->standing_count += !step->has_recovered;
		trend->recovered_count += step->has_recovered;
		if (step->has_recovered)
			trend->recovered_step = step;
		else if (!trend->worse_step || step->lasting_size > trend->worse_step->lasting_size)
			trend->worse_step = step;
	}
	for_each(drift, trend->drifts, trend->drift_count)
		if (drift->move.verdict == CHANGE_WORSE &&
		    (!trend->worse_drift ||
		     move_size(&drift->move) > move_size(&trend->worse_drift->move)))
			trend->worse_drift = drift;
	/* A slope has no step to stand for it. */
	if (trend->worse_step)
		for_each(drift, trend->drifts, trend->drift_count)
			if (drift->move.verdict == CHANGE_WORSE &&
			    drift->against == DRIFT_FROM_FIRST_NIGHT)
				trend->standing_count++;
}

static void conclude(struct trend *trend)
{
	/* A cell that has stopped working has no figure to get worse, and must not pass for that.
	 */
	bool has_stopped = false;

	for_each(series, trend->series, trend->series_count) {
		has_stopped |= series->stopped_at && series->is_expected;
		trend->worse_than_baseline |= series->baseline.move.verdict == CHANGE_WORSE;
	}
	find_dead_nights(trend);
	find_worst(trend);
	find_alarms(trend);
	/* The statuses that can occur here rise with their gravity. */
	trend->status = outcome_exit_status(&trend->nights[trend->night_count - 1].outcome, false);
	trend->status = MAX(trend->status, trend->dead_count || has_stopped ? STATUS_CANNOT_RUN
	                                   : trend->worse_than_baseline     ? STATUS_CHECK_FAILED
	                                                                    : STATUS_OK);
	if (trend->status != STATUS_OK)
		trend->verdict = VERDICT_FAIL;
	else if (trend->worse_step || trend->worse_drift || trend_leads_with_alarm(trend))
		trend->verdict = VERDICT_WARN;
	else
		trend->verdict = trend->has_enough_nights ? VERDICT_PASS : VERDICT_NOT_JUDGED;
}

/* When twice the usual gap between nights has passed, and at least two days. */
static double overdue_time(const struct trend *trend)
{
	auto_sample struct sample gaps = { 0 };
	double latest_s = NAN;

	for_each(night, trend->nights, trend->night_count) {
		double start_s = record_time_seconds(night->result->summary.run.started);

		if (start_s >= latest_s)
			sample_add(&gaps, start_s - latest_s);
		latest_s = start_s;
	}
	sample_sort(&gaps);
	return latest_s + 2 * fmax(sample_median(&gaps), DAY_S);
}

void trend_follow(const struct results *results, const struct results *baseline,
                  const struct gate *gate, struct trend *trend)
{
	*trend = (struct trend){ .format = 1, .wear = { 0, NAN, NAN } };
	for_each(result, results->items, results->count) {
		if (result->problem)
			APPEND(trend->skipped, trend->skipped_count)->result = result;
		else
			add_night(trend, result);
	}
	if (!trend->night_count)
		return;
	trend->overdue_at_s = overdue_time(trend);
	for (size_t night = trend->night_count; night-- > 0;)
		list_series(trend, night, gate);
	for_each(series, trend->series, trend->series_count)
		follow_series(trend, series, baseline, gate);
	conclude(trend);
}
