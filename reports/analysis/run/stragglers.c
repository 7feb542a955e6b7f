/* A projection: in synchronous SGD a step takes as long as the slowest worker's. */
#include "reports/analysis/run/run.h"

/* The slowest of N lies around the quantile 1 - 1/N, and a quantile needs ten samples beyond it. */
#define SAMPLES_PER_WORKER 10

static const unsigned int worker_counts[] = { 8, 64, 512, 4096 };

/* The mean of the largest of `workers` independent draws from a histogram of `total` samples. */
static double expected_slowest(const struct summary_metric *steps, double total, double workers)
{
	double below = 0, seen = 0, mean = 0;

	for_each(bucket, steps->buckets, steps->bucket_count) {
		double all_within = pow((seen += (double)bucket->count) / total, workers);

		mean += (double)bucket->ns * (all_within - below);
		below = all_within;
	}
	return mean;
}

static struct straggler_projection project(const struct summary_cell *cell, double workers)
{
	const struct summary_metric *steps = cell_metric(cell, "step_p99_ns");
	double needed = SAMPLES_PER_WORKER * workers, total = 0, step_ns = NAN;
	bool is_behind = flags_text(&cell->flags, FLAG_BEHIND);

	for_each(bucket, steps->buckets, steps->bucket_count)
		total += (double)bucket->count;
	if (total >= needed && !is_behind)
		step_ns = expected_slowest(steps, total, workers);
	return (struct straggler_projection){
		.workers = workers,
		.step_ns = round(step_ns),
		.slowdown = step_ns / expected_slowest(steps, total, 1),
		.emulated = steps->emulated,
		.is_behind = is_behind,
		.measured_steps = total,
		.needed_steps = needed,
	};
}

void project_stragglers(struct summary *summary)
{
	for_each(cell, summary->cells, summary->cell_count)
		for (size_t i = 0; i < ARRAY_SIZE(worker_counts) && !cell->facts.is_probe; i++)
			*APPEND(cell->projections, cell->projection_count) =
				project(cell, worker_counts[i]);
}
