#include "reports/analysis/compare/history.h"

#define PAIRS_MIN 5
#define PAIRS_MAX 60 /* the latest */

/* The earlier runs of the same work, latest first. */
struct levels {
	struct sample means; /* as logarithms */
	const char **boots;
	bool needs_reboots;
};

static bool is_compared(const struct compare_request *request, const struct result *run)
{
	for_each(after, request->runs[AFTER]->items, request->runs[AFTER]->count)
		if (results_are_same(run, after))
			return true;
	return false;
}

static void add_level(struct levels *levels, const struct result *run,
                      const struct result_cell *cell, const struct metric *metric)
{
	auto_sample struct sample trials = result_cell_values(cell, metric);
	double mean = stats_estimate(&trials).mean;

	if (mean > 0) {
		levels->boots[levels->means.count] = run->summary.run.platform.boot_id;
		sample_add(&levels->means, log(mean));
	}
}

static struct sample differences_of(const struct levels *levels, size_t lag)
{
	const double *means = levels->means.values;
	struct sample differences = { 0 };

	for (size_t i = lag; i < levels->means.count && differences.count < PAIRS_MAX; i++)
		if (!levels->needs_reboots || !text_equal(levels->boots[i], levels->boots[i - lag]))
			sample_add(&differences, means[i - lag] - means[i]);
	return differences;
}

struct estimate history_noise(const struct compare_request *request,
                              const struct result_cell *model, const struct metric *metric,
                              bool needs_reboots)
{
	auto_free const char **boots = xcalloc(request->history->count, sizeof(*boots));
	struct levels levels = { .boots = boots, .needs_reboots = needs_reboots };
	auto_sample struct sample steps = { 0 };
	struct estimate noise = { 0, NAN, 0 };

	for (size_t i = request->history->count; i-- > 0;) {
		const struct result *run = &request->history->items[i];
		const struct result_cell *cell = result_find_cell(run, model);

		if (result_cell_is_like(cell, model) && !is_compared(request, run))
			add_level(&levels, run, cell, metric);
	}
	steps = differences_of(&levels, 1);
	if (steps.count >= PAIRS_MIN)
		noise = stats_noise(&steps, 1);
	for (size_t lag = 2; lag <= stats_lag_max(steps.count); lag++) {
		auto_sample struct sample apart = differences_of(&levels, lag);

		noise.variance = fmax(noise.variance, stats_variance_apart(&apart, lag));
	}
	sample_free(&levels.means);
	return noise;
}
