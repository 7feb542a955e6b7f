/*
 * A likelihood-ratio test. Noise is modelled as a part that each point inherits from the one before
 * (first-order autoregression) and a part that is new at each point. Every set of steps is scored
 * under the mix that suits it best, so a step must fit better than any wandering can without it.
 */
#include "reports/analysis/trend/wander.h"

#include <string.h>

#include "reports/analysis/stats.h"

/*
 * Choosing the noise model from the same points makes the test too lenient, so its risk is cut to
 * this share. Chosen on seeded series, for the rates that docs/method/statistics.md gives.
 */
#define RISK_SHARE 0.08
/* A series of equal values still has its rounding. */
#define SQUARES_MIN 1e-12

static const struct noise_model {
	double memory; /* the share of the wandering part that the next point keeps */
	double share;  /* of the variance that is in the wandering part */
} models[] = {
	{ 0, 0 },      { 0.5, 1 },     { 0.8, 0.5 }, { 0.8, 0.8 },  { 0.8, 1 },     { 0.95, 0.5 },
	{ 0.95, 0.8 }, { 0.95, 0.95 }, { 0.95, 1 },  { 0.99, 0.8 }, { 0.99, 0.95 }, { 0.99, 1 },
};

/* How well points fit their levels under each model. The fits of separate levels add up. */
struct fit {
	double squares[ARRAY_SIZE(models)], log_variances[ARRAY_SIZE(models)];
};

/*
 * Adds `sign` times the fit of one level. A Kalman filter predicts each point from those before it.
 * It runs on a constant too, so that the level can be estimated and its part taken out at the end.
 */
static void add_level(struct fit *fit, const double *values, size_t start, size_t end, double sign)
{
	for (size_t m = 0; m < ARRAY_SIZE(models); m++) {
		const double memory = models[m].memory, share = models[m].share;
		double doubt = share, expected = 0, expected_constant = 0;
		double squares = 0, products = 0, constant_squares = 0;

		for (size_t i = start; i < end; i++) {
			double variance = doubt + 1 - share, gain = doubt / variance;
			double error = values[i] - values[start] - expected;
			double constant_error = 1 - expected_constant;

			squares += error * error / variance;
			products += error * constant_error / variance;
			constant_squares += constant_error * constant_error / variance;
			fit->log_variances[m] += sign * log(variance);
			expected = memory * (expected + gain * error);
			expected_constant = memory * (expected_constant + gain * constant_error);
			doubt = share + memory * memory * (doubt * (1 - gain) - share);
		}
		fit->squares[m] += sign * (squares - products * products / constant_squares);
	}
}

/* Minus twice the log likelihood under the best model, but for a constant. Less is better. */
static double deviance(const struct fit *fit, size_t count)
{
	double least = INFINITY;

	for (size_t m = 0; m < ARRAY_SIZE(models); m++)
		least = fmin(least, (double)count * log(fmax(fit->squares[m], SQUARES_MIN)) +
		                            fit->log_variances[m]);
	return least;
}

/* Removes the step that the fit misses least. `edges` is 0, the steps, and then `count`. */
static void remove_weakest(struct fit *fit, const double *values, size_t *edges, size_t step_count)
{
	const size_t count = edges[step_count + 1];
	const struct fit with_all = *fit;
	size_t weakest = 0;

	for (size_t i = 1; i <= step_count; i++) {
		struct fit without = with_all;

		add_level(&without, values, edges[i - 1], edges[i], -1);
		add_level(&without, values, edges[i], edges[i + 1], -1);
		add_level(&without, values, edges[i - 1], edges[i + 1], 1);
		if (!weakest || deviance(&without, count) < deviance(fit, count)) {
			*fit = without;
			weakest = i;
		}
	}
	memmove(edges + weakest, edges + weakest + 1, (step_count + 1 - weakest) * sizeof(*edges));
}

/*
 * A staircase can imitate wandering so well that no one stair can be spared. So the steps are
 * removed one by one until none is left, and the best set met on the way is kept.
 */
size_t wander_keep_steps(const double *values, size_t count, size_t *starts, size_t step_count,
                         double alpha)
{
	auto_free size_t *edges = xcalloc(step_count + 2, sizeof(*edges));
	const double n = (double)count, t = stats_t_critical(RISK_SHARE * alpha / n, n - 2);
	const double price = n * log1p(t * t / (n - 2));
	struct fit fit = { 0 };
	size_t kept = step_count;
	double best;

	for (size_t i = 0; i <= step_count; i++) {
		edges[i + 1] = i < step_count ? starts[i] : count;
		add_level(&fit, values, edges[i], edges[i + 1], 1);
	}
	best = deviance(&fit, count) + price * (double)step_count;
	for (size_t left = step_count; left-- > 0;) {
		double cost;

		remove_weakest(&fit, values, edges, left + 1);
		cost = deviance(&fit, count) + price * (double)left;
		if (cost < best) {
			best = cost;
			kept = left;
			memcpy(starts, edges + 1, left * sizeof(*edges));
		}
	}
	return kept;
}
