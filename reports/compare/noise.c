/* The uncertainty of a change. Trials of one boot agree better than boots do, so that is not
 * enough. */
#include "reports/compare/compare.h"

#define HISTORY_PAIRS_MIN 5
#define HISTORY_PAIRS_MAX 60 /* the latest */
#define NEEDED_MAX 10000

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

struct side {
	struct estimate within;  /* as if the groups did not differ */
	struct estimate between; /* with each group's mean as one value */
	double groups, trials;
};

/* Runs are grouped by boot if there are several of those, and are otherwise each a group. */
static struct side side_of(const struct compare_request *request, int which, const char *key,
                           const struct metric *metric)
{
	bool by_boot = compare_boots(request->runs[which]) > 1;
	CLEANUP(sample_free) struct sample means = { 0 };
	auto_json json_t *groups = json_object();
	struct side side = { 0 };
	json_t *run, *values;
	const char *name;
	size_t i;

	json_array_foreach(request->runs[which], i, run) {
		const json_t *cell = results_find_cell(run, key, !request->of_policies);
		CLEANUP(sample_free) struct sample trials = results_values(cell, metric->name);
		auto_free char *group = by_boot ? xstrdup(boot_of(run)) : xasprintf("%zu", i);

		for (size_t t = 0; summary_cell_valid(cell) && t < trials.count; t++)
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

static bool is_compared(const struct compare_request *request, const json_t *run)
{
	for (size_t i = 0; i < json_array_size(request->runs[AFTER]); i++)
		if (results_are_same(run, json_array_get(request->runs[AFTER], i)))
			return true;
	return false;
}

/* The variance of one run's mean, over its square. Only reboots show the noise between boots. */
static struct estimate history_noise(const struct compare_request *request, const char *key,
                                     const struct metric *metric)
{
	const json_t *model = json_array_get(request->runs[AFTER], 0), *later = NULL;
	const json_t *id = doc_get(results_find_cell((json_t *)model, key, true), "workload_id");
	CLEANUP(sample_free) struct sample steps = { 0 };
	bool needs_reboots = !compare_share_a_boot(request);
	double later_mean = NAN;

	for (size_t i = json_array_size(request->history);
	     i-- > 0 && steps.count < HISTORY_PAIRS_MAX;) {
		json_t *run = json_array_get(request->history, i),
		       *cell = results_find_cell(run, key, true);
		CLEANUP(sample_free) struct sample trials = results_values(cell, metric->name);
		double mean = stats_estimate(&trials).mean;

		if (!summary_cell_valid(cell) || !(mean > 0) || is_compared(request, run) ||
		    !text_equal(doc_text(cell, "workload_id"), doc_text(id, "")) ||
		    doc_flag(run, "platform.emulated") != doc_flag(model, "platform.emulated"))
			continue;
		if (later && !(needs_reboots && text_equal(boot_of(run), boot_of(later))))
			sample_add(&steps, log(later_mean / mean));
		later = run;
		later_mean = mean;
	}
	return steps.count < HISTORY_PAIRS_MIN ? (struct estimate){ 0, NAN, 0 }
	                                       : stats_noise(&steps);
}

/* Two policies of the same runs share each run's noise, so their difference is taken in each. */
static struct estimate paired_difference(const struct compare_request *request, const char *key,
                                         const struct metric *metric)
{
	CLEANUP(sample_free) struct sample differences = { 0 };

	for (size_t i = 0; i < json_array_size(request->runs[BEFORE]); i++) {
		double means[SIDES];

		for (int s = 0; s < SIDES; s++) {
			const json_t *cell =
				results_find_cell(json_array_get(request->runs[s], i), key, false);
			CLEANUP(sample_free)
			struct sample trials = results_values(cell, metric->name);

			means[s] = summary_cell_valid(cell) ? stats_estimate(&trials).mean : NAN;
		}
		if (!isnan(means[AFTER] - means[BEFORE]))
			sample_add(&differences, means[AFTER] - means[BEFORE]);
	}
	return stats_estimate(&differences);
}

struct change compare_measure(const struct compare_request *request, const char *key,
                              const struct metric *metric)
{
	struct side a = side_of(request, BEFORE, key, metric),
		    b = side_of(request, AFTER, key, metric);
	const struct side *many = a.groups >= b.groups ? &a : &b;
	struct change change = { { a.within.mean, b.within.mean },
		                 stats_difference(b.within, a.within),
		                 "trials",
		                 fmin(a.trials, b.trials) };
	struct estimate noise = history_noise(request, key, metric),
			wider = { change.delta.mean, NAN };

	change.uses_history = !isnan(noise.variance);
	if (request->of_policies && many->groups > 1) {
		wider = paired_difference(request, key, metric);
	} else if (change.uses_history) {
		wider.variance = noise.variance * (a.within.mean * a.within.mean / a.groups +
		                                   b.within.mean * b.within.mean / b.groups);
		wider.freedom = noise.freedom;
	} else if (a.groups > 1 && b.groups > 1) {
		wider = stats_difference(b.between, a.between);
	} else if (many->groups > 1) {
		/* The lone run is taken to be as noisy as each of the others. */
		wider.variance = many->between.variance * (many->groups + 1);
		wider.freedom = many->between.freedom;
	}
	/* Groups that agree better than their trials allow have only been lucky. */
	if (isnan(wider.variance) ||
	    stats_half_width(wider, GATE_ALPHA) < stats_half_width(change.delta, GATE_ALPHA))
		return change;
	change.delta = wider;
	change.unit = compare_share_a_boot(request) || request->of_policies ? "runs" : "boots";
	change.count = fmin(a.groups, b.groups);
	return change;
}

double compare_needed(const struct change *change, double alpha, double margin)
{
	double room = fabs(fabs(change->delta.mean) - margin), low = change->count,
	       high = NEEDED_MAX + 1;

	while (high - low > 1 && !isnan(change->delta.variance)) {
		double count = floor((low + high) / 2), growth = count / change->count;
		struct estimate then = { 0, change->delta.variance / growth,
			                 (change->delta.freedom + 2) * growth - 2 };

		*(stats_half_width(then, alpha) < room ? &high : &low) = count;
	}
	return high > NEEDED_MAX ? NAN : high;
}
