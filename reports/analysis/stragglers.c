/* A projection: in synchronous SGD a step takes as long as the slowest worker's. */
#include "reports/analysis/summary.h"

/* The slowest of N lies around the quantile 1 - 1/N, and a quantile needs ten samples beyond it. */
#define SAMPLES_PER_WORKER 10

static const unsigned int worker_counts[] = { 8, 64, 512, 4096 };

/* The mean of the largest of `workers` independent draws from [[value, count], ...], rising. */
static double expected_slowest(const json_t *pairs, double total, double workers)
{
	double below = 0, seen = 0, mean = 0;
	const json_t *pair;
	size_t i;

	json_array_foreach(pairs, i, pair) {
		double all_within = pow((seen += (double)doc_count_at(pair, 1)) / total, workers);

		mean += (double)doc_count_at(pair, 0) * (all_within - below);
		below = all_within;
	}
	return mean;
}

void summary_add_stragglers(json_t *cell)
{
	const json_t *steps = summary_metric(cell, "step_p99_ns"),
		     *pairs = doc_get(steps, "histogram"), *pair;
	bool is_behind = doc_get(cell, "flags.behind");
	double total = 0;
	size_t i;

	json_array_foreach(pairs, i, pair)
		total += (double)doc_count_at(pair, 1);
	for (i = 0; i < ARRAY_SIZE(worker_counts); i++) {
		double workers = worker_counts[i], needed = SAMPLES_PER_WORKER * workers;
		double step_ns = total >= needed && !is_behind
		                         ? expected_slowest(pairs, total, workers)
		                         : NAN;
		json_t *entry = doc_append_object(cell, "sync_sgd_projection");

		doc_set_number(entry, "workers", workers);
		doc_set_number(entry, "step_ns", round(step_ns));
		doc_set_number(entry, "slowdown", step_ns / expected_slowest(pairs, total, 1));
		if (is_behind)
			doc_set_text(entry, "reason",
			             "its step times are a growing backlog, not independent draws");
		else if (isnan(step_ns))
			doc_set_text(entry, "reason",
			             "it needs %.0f measured steps, and there are %.0f", needed,
			             total);
		if (doc_flag(steps, "emulated"))
			doc_set_flag(entry, "emulated", true);
	}
}
