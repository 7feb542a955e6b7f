/*
 * Optimal partitioning (Jackson and others, 2005): the levels that make the least squared error,
 * with a price on each step. That price is what a t test at every point would ask of a single step.
 * It takes the points to be independent, and they may not be, so wander.c tests each step again.
 */
#include "reports/analysis/trend/steps.h"

#include "reports/analysis/trend/wander.h"

#define SPIKE_DEVIATIONS 4
#define LEVEL_POINTS_MIN 2
/* Between neighbours, for a series to count as independent. Chosen on seeded series. */
#define CORRELATION_MAX 0.45
/* A series of equal values still has its rounding. */
#define VARIANCE_MIN 1e-12

static struct estimate noise_of(const double *values, size_t count)
{
	auto_sample struct sample differences = { 0 };
	struct estimate noise;

	for (size_t i = 1; i < count; i++)
		sample_add(&differences, values[i] - values[i - 1]);
	noise = stats_noise(&differences, 1);
	noise.variance = fmax(noise.variance, VARIANCE_MIN);
	return noise;
}

/* One bad night is no change of level, and nor is the latest until the next bears it out. */
static double *without_spikes(const double *values, size_t count, double deviation)
{
	double *cleaned = xcalloc(count, sizeof(*cleaned));

	for (size_t i = 0; i < count; i++) {
		double left = values[i ? i - 1 : 1], right = values[i + 1 < count ? i + 1 : i - 1];
		double nearest = fmin(fmax(values[i], fmin(left, right)), fmax(left, right));

		cleaned[i] = fabs(values[i] - nearest) > SPIKE_DEVIATIONS * deviation ? nearest
		                                                                      : values[i];
	}
	return cleaned;
}

/* Costs leave out the sum of squares, which is the same for every fit. Returns the least. */
static double partition(struct steps *steps, const double *sums, size_t count, double price)
{
	auto_free double *costs = xcalloc(count + 1, sizeof(*costs));
	auto_free size_t *starts = xcalloc(count + 1, sizeof(*starts));

	for (size_t end = 1; end <= count; end++) {
		costs[end] = INFINITY;
		for (size_t start = 0; start + LEVEL_POINTS_MIN <= end; start++) {
			double sum = sums[end] - sums[start];
			double cost = costs[start] + (start ? price : 0) -
			              sum * sum / (double)(end - start);

			if (cost < costs[end]) {
				costs[end] = cost;
				starts[end] = start;
			}
		}
	}
	for (size_t at = starts[count]; at; at = starts[at])
		steps->count++;
	steps->starts = xcalloc(steps->count, sizeof(*steps->starts));
	for (size_t at = starts[count], i = steps->count; at; at = starts[at])
		steps->starts[--i] = at;
	return costs[count];
}

double steps_mean(const struct steps *steps, size_t start, size_t end)
{
	return stats_estimate(&(struct sample){ steps->cleaned + start, end - start }).mean;
}

/*
 * Whether the points are independent about two levels, of which the second begins at `step`. It is
 * for the series to show that: a short one that wanders looks independent by luck.
 */
static bool are_independent(const struct steps *steps, size_t count, size_t step)
{
	const double levels[] = { steps_mean(steps, 0, step), steps_mean(steps, step, count) };
	double error = 1 / sqrt((double)count), squares = 0, products = 0, previous = 0;

	for (size_t i = 0; i < count; i++) {
		double residual = steps->cleaned[i] - levels[i >= step];

		squares += residual * residual;
		products += residual * previous;
		previous = residual;
	}
	return products <= squares * fmin(CORRELATION_MAX - 2 * error, 1.5 * error);
}

/* The variance of one point, as `compare --history` has it; but for the differences across `step`.
 */
static double wandering_variance(const struct steps *steps, size_t count, size_t step)
{
	double variance = steps->noise.variance;

	for (size_t lag = 2; lag <= stats_lag_max(count - 1); lag++) {
		auto_sample struct sample differences = { 0 };

		for (size_t i = lag; i < count; i++)
			if (i < step || i - lag >= step)
				sample_add(&differences,
				           steps->cleaned[i] - steps->cleaned[i - lag]);
		variance = fmax(variance, stats_variance_apart(&differences, lag));
	}
	return variance;
}

struct steps steps_find(const double *values, size_t count, double alpha)
{
	auto_free double *sums = xcalloc(count + 1, sizeof(*sums));
	double n = (double)count, spread = n * (n * n - 1) / 12, moment = 0, price, cost;
	struct steps steps = { .noise = noise_of(values, count) };
	double critical = stats_t_critical(alpha / n, steps.noise.freedom);
	size_t last_step;

	steps.cleaned = without_spikes(values, count, sqrt(steps.noise.variance));
	for (size_t i = 0; i < count; i++) {
		sums[i + 1] = sums[i] + steps.cleaned[i] - steps.cleaned[0];
		moment += ((double)i - (n - 1) / 2) * (steps.cleaned[i] - steps.cleaned[0]);
	}
	price = critical * critical * steps.noise.variance;
	cost = partition(&steps, sums, count, price);
	if (price - sums[count] * sums[count] / n - moment * moment / spread < cost) {
		steps.count = 0;
		steps.slope = moment / spread;
	}
	steps.count = wander_keep_steps(steps.cleaned, count, steps.starts, steps.count, alpha);
	last_step = steps.count ? steps.starts[steps.count - 1] : 0;
	if (!are_independent(&steps, count, last_step))
		steps.wander_variance =
			wandering_variance(&steps, count, last_step) - steps.noise.variance;
	return steps;
}

void steps_free(struct steps *steps)
{
	free(steps->starts);
	free(steps->cleaned);
}
