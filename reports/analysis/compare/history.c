/* How much one run differs from another on this machine, as earlier results show. */
#include "reports/analysis/compare/compare.h"

#define PAIRS_MIN 5
#define PAIRS_MAX 60 /* the latest */
#define LAG_MAX 4
#define PAIRS_PER_LAG 4 /* so that few of them straddle a past regression */

static bool is_compared(const struct compare_request *request, const json_t *run)
{
	for (size_t i = 0; i < json_array_size(request->runs[AFTER]); i++)
		if (results_are_same(run, json_array_get(request->runs[AFTER], i)))
			return true;
	return false;
}

/* The boot and the logarithm of the mean of each earlier run of the same work, latest first. */
static json_t *levels_of(const struct compare_request *request, const char *key,
                         const struct metric *metric)
{
	json_t *model = json_array_get(request->runs[AFTER], 0), *levels = json_array();
	const char *id = doc_text(results_find_cell(model, key, true), "workload_id");

	for (size_t i = json_array_size(request->history); i-- > 0;) {
		json_t *run = json_array_get(request->history, i),
		       *cell = results_find_cell(run, key, true);
		CLEANUP(sample_free) struct sample trials = results_values(cell, metric->name);
		double mean = stats_estimate(&trials).mean;

		if (summary_cell_valid(cell) && mean > 0 && !is_compared(request, run) &&
		    text_equal(doc_text(cell, "workload_id"), id) &&
		    doc_flag(run, "platform.emulated") == doc_flag(model, "platform.emulated"))
			json_array_append_new(levels, json_pack("{ss sf}", "boot",
			                                        doc_text(run, "platform.boot_id"),
			                                        "level", log(mean)));
	}
	return levels;
}

static struct sample differences_of(const json_t *levels, size_t lag, bool needs_reboots)
{
	struct sample differences = { 0 };

	for (size_t i = lag; i < json_array_size(levels) && differences.count < PAIRS_MAX; i++) {
		const json_t *earlier = json_array_get(levels, i),
			     *later = json_array_get(levels, i - lag);

		if (!needs_reboots ||
		    !text_equal(doc_text(earlier, "boot"), doc_text(later, "boot")))
			sample_add(&differences,
			           doc_number(later, "level") - doc_number(earlier, "level"));
	}
	return differences;
}

/* A machine that wanders gives neighbours that agree better than runs further apart do. A steady
 * creep is a regression and no noise, so it is taken out. */
static double variance_apart(const json_t *levels, size_t lag, bool needs_reboots)
{
	CLEANUP(sample_free) struct sample differences = differences_of(levels, lag, needs_reboots);
	double creep;

	sample_sort(&differences);
	creep = sample_median(&differences);
	for (size_t i = 0; i < differences.count; i++)
		differences.values[i] -= creep;
	return stats_noise(&differences, lag).variance;
}

struct estimate compare_history_noise(const struct compare_request *request, const char *key,
                                      const struct metric *metric, bool needs_reboots)
{
	auto_json json_t *levels = levels_of(request, key, metric);
	CLEANUP(sample_free) struct sample steps = differences_of(levels, 1, needs_reboots);
	struct estimate noise;

	if (steps.count < PAIRS_MIN)
		return (struct estimate){ 0, NAN, 0 };
	noise = stats_noise(&steps, 1);
	for (size_t lag = 2; lag <= MIN(LAG_MAX, steps.count / PAIRS_PER_LAG); lag++)
		noise.variance = fmax(noise.variance, variance_apart(levels, lag, needs_reboots));
	return noise;
}
