#include "reports/analysis/compare/noise.h"

#include "reports/analysis/compare/history.h"

#define NEEDED_MAX 10000
#define SKEW_RATIO 2       /* between a side's highest and lowest trial */
#define HISTORY_BELIED 3   /* by runs whose own variance is this many times more */
#define ASSUMED_NOISE 0.05 /* of one run, where too few show it */
#define ASSUMED_FREEDOM 4

/* What is being measured. */
struct subject {
	const struct comparison *comparison;
	const struct compared_cell *cell;
	const struct metric *metric;
	bool is_logarithmic;
};

struct spread {
	struct estimate within;  /* as if the groups did not differ */
	struct estimate between; /* with each group's mean as one value */
	double groups, trials;
};

/* Empty unless the cell is valid in that run. */
static struct sample trials_of(const struct subject *subject, enum side side, size_t run)
{
	const struct result_cell *cell = subject->cell->found[side][run];
	struct sample trials = { 0 };

	if (result_cell_is_valid(cell))
		trials = result_cell_values(cell, subject->metric);
	for (size_t i = 0; subject->is_logarithmic && i < trials.count; i++)
		trials.values[i] = log(trials.values[i]);
	return trials;
}

/* One wild trial would widen the interval of a mean until it hid that all the others are worse. */
static bool are_skewed(const struct sample sides[SIDES])
{
	bool is_wide = false;

	for_each(side, sides, SIDES) {
		double least = INFINITY, most = 0;

		for_each(value, side->values, side->count) {
			least = fmin(least, *value);
			most = fmax(most, *value);
		}
		if (least <= 0)
			return false;
		is_wide |= most > SKEW_RATIO * least;
	}
	return is_wide;
}

static bool is_skewed(const struct subject *subject)
{
	struct sample sides[SIDES] = { 0 };
	bool skewed;

	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t run = 0; run < subject->comparison->sides[side].runs; run++) {
			auto_sample struct sample trials = trials_of(subject, side, run);

			for_each(value, trials.values, trials.count)
				sample_add(&sides[side], *value);
		}
	}
	skewed = are_skewed(sides);
	for_each(side, sides, SIDES)
		sample_free(side);
	return skewed;
}

static struct spread spread_of(const struct subject *subject, enum side which)
{
	const struct compared_side *side = &subject->comparison->sides[which];
	auto_free struct sample *groups = xcalloc(side->runs, sizeof(*groups));
	auto_sample struct sample means = { 0 };
	struct spread spread = { 0 };

	for (size_t run = 0; run < side->runs; run++) {
		auto_sample struct sample trials = trials_of(subject, which, run);
		struct sample *group = &groups[side->groups[run]];

		spread.groups += trials.count && !group->count;
		spread.trials += (double)trials.count;
		for_each(value, trials.values, trials.count)
			sample_add(group, *value);
	}
	for_each(group, groups, side->runs) {
		struct estimate own;

		if (!group->count)
			continue;
		sample_sort(group);
		own = stats_estimate(group);
		sample_free(group);
		sample_add(&means, own.mean);
		spread.within.variance += own.variance / spread.groups / spread.groups;
		spread.within.freedom += own.freedom;
	}
	spread.between = stats_estimate(&means);
	spread.within.mean = spread.between.mean;
	return spread;
}

/* Two cells of the same runs share each run's noise, so their difference is taken in each. */
static struct estimate paired_difference(const struct subject *subject)
{
	auto_sample struct sample differences = { 0 };

	for (size_t run = 0; run < subject->comparison->sides[BEFORE].runs; run++) {
		auto_sample struct sample before = trials_of(subject, BEFORE, run);
		auto_sample struct sample after = trials_of(subject, AFTER, run);

		if (before.count && after.count)
			sample_add(&differences,
			           stats_estimate(&after).mean - stats_estimate(&before).mean);
	}
	return stats_estimate(&differences);
}

/* The variance is NAN if each side is one group. A lone one is taken to be as noisy as the rest. */
static struct estimate between_groups(const struct subject *subject, const struct spread *a,
                                      const struct spread *b)
{
	const struct spread *many = a->groups >= b->groups ? a : b;

	if (subject->comparison->request->shares_runs)
		return paired_difference(subject);
	if (a->groups > 1 && b->groups > 1)
		return stats_difference(b->between, a->between);
	return (struct estimate){ b->between.mean - a->between.mean,
		                  many->between.variance * (many->groups + 1),
		                  many->between.freedom };
}

static bool is_narrower(struct estimate a, struct estimate b, double alpha)
{
	return stats_half_width(a, alpha) < stats_half_width(b, alpha);
}

/* Two or three runs leave so wide an interval that it would not show a doubling. */
static struct estimate moderated(struct estimate seen, double assumed_variance, double alpha)
{
	double freedom = seen.freedom + ASSUMED_FREEDOM;
	double variance = seen.variance * seen.freedom + assumed_variance * ASSUMED_FREEDOM;
	struct estimate both = { seen.mean, variance / freedom, freedom };

	return seen.freedom < ASSUMED_FREEDOM && is_narrower(both, seen, alpha) ? both : seen;
}

/* Widens the trials' interval by the noise between runs, as the sides or the history show it. */
static void add_noise_of_runs(struct measurement *found, const struct subject *subject,
                              const struct spread *a, const struct spread *b, double alpha)
{
	const struct comparison *comparison = subject->comparison;
	const struct compare_request *request = comparison->request;
	const struct result_cell *model = subject->cell->model;
	struct estimate wider = between_groups(subject, a, b);
	struct estimate past =
		history_noise(request, model, subject->metric, !comparison->shares_a_boot);
	/* From the variance of one run, over its square, to that of the change. */
	double scale = subject->is_logarithmic ? 1 / a->groups + 1 / b->groups
	                                       : pow(a->within.mean, 2) / a->groups +
	                                                 pow(b->within.mean, 2) / b->groups;

	found->history_suffices = !isnan(past.variance);
	if (!found->history_suffices)
		past = history_noise(request, model, subject->metric, false);
	found->uses_history = !isnan(past.variance) &&
	                      !(wider.variance > (found->history_suffices ? HISTORY_BELIED : 1) *
	                                                 past.variance * scale);
	if (found->uses_history)
		wider = (struct estimate){ found->delta.mean, past.variance * scale, past.freedom };
	if (isnan(wider.variance))
		return;
	found->has_few_runs = wider.freedom < ASSUMED_FREEDOM;
	wider = moderated(wider, ASSUMED_NOISE * ASSUMED_NOISE * scale, alpha);
	/* Groups that agree better than their trials allow have only been lucky. */
	if (is_narrower(wider, found->delta, alpha))
		return;
	found->delta = wider;
	found->unit = comparison->shares_a_boot || request->shares_runs ? SAMPLE_RUN : SAMPLE_BOOT;
	found->count = fmin(a->groups, b->groups);
}

/* From its `delta`. */
static struct measurement with_interval(struct measurement found, double alpha)
{
	double half_width = stats_half_width(found.delta, alpha);

	found.low = found.delta.mean - half_width;
	found.high = found.delta.mean + half_width;
	if (found.is_logarithmic) {
		found.means[BEFORE] = exp(found.means[BEFORE]);
		found.means[AFTER] = exp(found.means[AFTER]);
		found.low = found.means[BEFORE] * expm1(found.low);
		found.high = found.means[BEFORE] * expm1(found.high);
	}
	return found;
}

struct measurement noise_measure_trials(const struct numbers *before, const struct numbers *after,
                                        double alpha)
{
	struct sample sides[SIDES] = { sample_of(before->items, before->count),
		                       sample_of(after->items, after->count) };
	struct measurement found = { .is_logarithmic = are_skewed(sides),
		                     .unit = SAMPLE_TRIAL,
		                     .count = (double)MIN(before->count, after->count) };
	struct estimate estimates[SIDES];

	for (enum side side = BEFORE; side < SIDES; side++) {
		for_each(value, sides[side].values, found.is_logarithmic ? sides[side].count : 0)
			*value = log(*value);
		estimates[side] = stats_estimate(&sides[side]);
		found.means[side] = estimates[side].mean;
		sample_free(&sides[side]);
	}
	found.delta = stats_difference(estimates[AFTER], estimates[BEFORE]);
	return with_interval(found, alpha);
}

struct measurement noise_measure(const struct comparison *comparison,
                                 const struct compared_cell *cell, const struct metric *metric,
                                 double alpha)
{
	const struct subject plain = { comparison, cell, metric };
	const struct subject subject = { comparison, cell, metric, is_skewed(&plain) };
	struct spread a = spread_of(&subject, BEFORE), b = spread_of(&subject, AFTER);
	struct measurement found = { .means = { a.within.mean, b.within.mean },
		                     .delta = stats_difference(b.within, a.within),
		                     .is_logarithmic = subject.is_logarithmic,
		                     .unit = SAMPLE_TRIAL,
		                     .count = fmin(a.trials, b.trials) };

	add_noise_of_runs(&found, &subject, &a, &b, alpha);
	return with_interval(found, alpha);
}

double noise_needed(const struct measurement *found, double alpha, double margin)
{
	double limit = found->is_logarithmic ? log1p(margin / found->means[BEFORE]) : margin;
	double room = fabs(fabs(found->delta.mean) - limit);
	double low = found->count, high = NEEDED_MAX + 1;

	while (high - low > 1 && !isnan(found->delta.variance)) {
		double count = floor((low + high) / 2), growth = count / found->count;
		struct estimate then = { 0, found->delta.variance / growth,
			                 (found->delta.freedom + 2) * growth - 2 };

		*(stats_half_width(then, alpha) < room ? &high : &low) = count;
	}
	return high > NEEDED_MAX ? NAN : high;
}
