/* The uncertainty of a change. Trials of one boot agree better than boots do, so that is not
 * enough. */
#include "reports/analysis/compare/compare.h"

#define NEEDED_MAX 10000
#define SKEW_RATIO 2       /* between a side's highest and lowest trial */
#define HISTORY_BELIED 3   /* by runs whose own variance is this many times more */
#define ASSUMED_NOISE 0.05 /* of one run, where too few show it */
#define ASSUMED_FREEDOM 4

static const char *boot_of(const json_t *run)
{
	return doc_text(run, "platform.boot_id");
}

size_t compare_boots(const json_t *runs)
{
	auto_json json_t *boots = json_array();

	for (size_t i = 0; i < json_array_size(runs); i++)
		doc_append_text(boots, "%s", boot_of(json_array_get(runs, i)));
	return json_array_size(boots);
}

const char *compare_unit(const json_t *runs)
{
	return compare_boots(runs) > 1 ? "boot" : json_array_size(runs) > 1 ? "run" : "trial";
}

bool compare_share_a_boot(const struct compare_request *request)
{
	return compare_boots(request->runs[BEFORE]) == 1 &&
	       compare_boots(request->runs[AFTER]) == 1 &&
	       text_equal(boot_of(json_array_get(request->runs[BEFORE], 0)),
	                  boot_of(json_array_get(request->runs[AFTER], 0)));
}

/* One wild trial would widen the interval of a mean until it hid that all the others are worse. */
static bool is_skewed(const struct compare_request *request, const char *key,
                      const struct metric *metric)
{
	bool is_wide = false;
	json_t *run;
	size_t i;

	for (int side = 0; side < SIDES; side++) {
		double least = INFINITY, most = 0;

		json_array_foreach(request->runs[side], i, run) {
			const json_t *cell = results_find_cell(run, key, !request->of_policies);
			CLEANUP(sample_free)
			struct sample trials = results_values(cell, metric->name);

			for (size_t t = 0; summary_cell_valid(cell) && t < trials.count; t++) {
				least = fmin(least, trials.values[t]);
				most = fmax(most, trials.values[t]);
			}
		}
		if (least <= 0)
			return false;
		is_wide |= most > SKEW_RATIO * least;
	}
	return is_wide;
}

/* What is being compared. */
struct series {
	const struct compare_request *request;
	const char *key;
	const struct metric *metric;
	bool is_logarithmic;
};

/* Empty unless the cell is valid. */
static struct sample trials_of(const struct series *series, json_t *run)
{
	const json_t *cell = results_find_cell(run, series->key, !series->request->of_policies);
	struct sample trials = summary_cell_valid(cell) ? results_values(cell, series->metric->name)
	                                                : (struct sample){ 0 };

	for (size_t t = 0; series->is_logarithmic && t < trials.count; t++)
		trials.values[t] = log(trials.values[t]);
	return trials;
}

struct side {
	struct estimate within;  /* as if the groups did not differ */
	struct estimate between; /* with each group's mean as one value */
	double groups, trials;
};

/* Runs are grouped by boot if there are several of those, and are otherwise each a group. */
static struct side side_of(const struct series *series, int which)
{
	const json_t *runs = series->request->runs[which];
	bool by_boot = compare_boots(runs) > 1;
	CLEANUP(sample_free) struct sample means = { 0 };
	auto_json json_t *groups = json_object();
	struct side side = { 0 };
	json_t *run, *values;
	const char *name;
	size_t i;

	json_array_foreach(runs, i, run) {
		CLEANUP(sample_free) struct sample trials = trials_of(series, run);
		auto_free char *group = by_boot ? xstrdup(boot_of(run)) : xasprintf("%zu", i);

		for (size_t t = 0; t < trials.count; t++)
			json_array_append_new(doc_array(groups, group),
			                      json_real(trials.values[t]));
	}
	side.groups = (double)json_object_size(groups);
	json_object_foreach(groups, name, values) {
		CLEANUP(sample_free) struct sample trials = sample_from_json(values);
		struct estimate own = stats_estimate(&trials);

		sample_add(&means, own.mean);
		side.within.variance += own.variance / side.groups / side.groups;
		side.within.freedom += own.freedom;
		side.trials += (double)trials.count;
	}
	side.between = stats_estimate(&means);
	side.within.mean = side.between.mean;
	return side;
}

/* Two policies of the same runs share each run's noise, so their difference is taken in each. */
static struct estimate paired_difference(const struct series *series)
{
	CLEANUP(sample_free) struct sample differences = { 0 };

	for (size_t i = 0; i < json_array_size(series->request->runs[BEFORE]); i++) {
		CLEANUP(sample_free)
		struct sample before =
			trials_of(series, json_array_get(series->request->runs[BEFORE], i));
		CLEANUP(sample_free)
		struct sample after =
			trials_of(series, json_array_get(series->request->runs[AFTER], i));

		if (before.count && after.count)
			sample_add(&differences,
			           stats_estimate(&after).mean - stats_estimate(&before).mean);
	}
	return stats_estimate(&differences);
}

/* The variance is NAN if each side is one group. A lone one is taken to be as noisy as the others.
 */
static struct estimate between_groups(const struct series *series, const struct side *a,
                                      const struct side *b)
{
	const struct side *many = a->groups >= b->groups ? a : b;

	if (series->request->of_policies)
		return paired_difference(series);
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
	struct estimate both = {
		seen.mean,
		(seen.variance * seen.freedom + assumed_variance * ASSUMED_FREEDOM) / freedom,
		freedom
	};

	return seen.freedom < ASSUMED_FREEDOM && is_narrower(both, seen, alpha) ? both : seen;
}

struct change compare_measure(const struct compare_request *request, const char *key,
                              const struct metric *metric, double alpha)
{
	const struct series series = { request, key, metric, is_skewed(request, key, metric) };
	struct side a = side_of(&series, BEFORE), b = side_of(&series, AFTER);
	struct change change = { { a.within.mean, b.within.mean },
		                 stats_difference(b.within, a.within),
		                 "trials",
		                 fmin(a.trials, b.trials),
		                 series.is_logarithmic };
	struct estimate noise = compare_history_noise(request, key, metric,
	                                              !compare_share_a_boot(request)),
			wider = between_groups(&series, &a, &b);
	/* From the variance of one run, over its square, to that of the change. */
	double scale = series.is_logarithmic ? 1 / a.groups + 1 / b.groups
	                                     : pow(a.within.mean, 2) / a.groups +
	                                               pow(b.within.mean, 2) / b.groups;

	change.history_suffices = !isnan(noise.variance);
	if (!change.history_suffices)
		noise = compare_history_noise(request, key, metric, false);
	change.uses_history = !isnan(noise.variance) &&
	                      !(wider.variance > (change.history_suffices ? HISTORY_BELIED : 1) *
	                                                 noise.variance * scale);
	if (change.uses_history)
		wider = (struct estimate){ change.delta.mean, noise.variance * scale,
			                   noise.freedom };
	for (int side = 0; series.is_logarithmic && side < SIDES; side++)
		change.means[side] = exp(change.means[side]);
	if (isnan(wider.variance))
		return change;
	change.has_few_runs = wider.freedom < ASSUMED_FREEDOM;
	wider = moderated(wider, ASSUMED_NOISE * ASSUMED_NOISE * scale, alpha);
	/* Groups that agree better than their trials allow have only been lucky. */
	if (is_narrower(wider, change.delta, alpha))
		return change;
	change.delta = wider;
	change.unit = compare_share_a_boot(request) || request->of_policies ? "runs" : "boots";
	change.count = fmin(a.groups, b.groups);
	return change;
}

double compare_bound(const struct change *change, double alpha, int sign)
{
	double bound = change->delta.mean + sign * stats_half_width(change->delta, alpha);

	return change->is_logarithmic ? change->means[BEFORE] * expm1(bound) : bound;
}

double compare_needed(const struct change *change, double alpha, double margin)
{
	double limit = change->is_logarithmic ? log1p(margin / change->means[BEFORE]) : margin;
	double room = fabs(fabs(change->delta.mean) - limit), low = change->count,
	       high = NEEDED_MAX + 1;

	while (high - low > 1 && !isnan(change->delta.variance)) {
		double count = floor((low + high) / 2), growth = count / change->count;
		struct estimate then = { 0, change->delta.variance / growth,
			                 (change->delta.freedom + 2) * growth - 2 };

		*(stats_half_width(then, alpha) < room ? &high : &low) = count;
	}
	return high > NEEDED_MAX ? NAN : high;
}
