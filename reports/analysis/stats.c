#include "reports/analysis/stats.h"

#define NORMAL_QUARTILE 0.6744897501960817
#define TERMS_MAX 500
#define NEWTON_STEPS_MAX 50
/* The error after a step is about the square of the step. */
#define NEWTON_TOLERANCE 1e-6
#define JUMP_DEVIATIONS 5
#define LAG_MAX 4
#define PAIRS_PER_LAG 4 /* so that few of them straddle a past regression */

static int rising(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

struct sample sample_of(const double *values, size_t count)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < count; i++)
		if (isnan(values[i]))
			return sample;
	for (size_t i = 0; i < count; i++)
		sample_add(&sample, values[i]);
	sample_sort(&sample);
	return sample;
}

void sample_add(struct sample *sample, double value)
{
	*APPEND(sample->values, sample->count) = value;
}

void sample_sort(struct sample *sample)
{
	if (sample->count)
		qsort(sample->values, sample->count, sizeof(double), rising);
}

void sample_free(struct sample *sample)
{
	free(sample->values);
}

double sample_median(const struct sample *sample)
{
	return sample->count ? (sample->values[(sample->count - 1) / 2] +
	                        sample->values[sample->count / 2]) /
	                               2
	                     : NAN;
}

static double mean_of(const struct sample *sample)
{
	double sum = 0;

	for (size_t i = 0; i < sample->count; i++)
		sum += sample->values[i];
	return sum / (double)sample->count;
}

static double variance_of_mean(const struct sample *sample)
{
	double mean = mean_of(sample), sum = 0, n = (double)sample->count;

	for (size_t i = 0; i < sample->count; i++)
		sum += (sample->values[i] - mean) * (sample->values[i] - mean);
	return sum / (n - 1) / n;
}

/* The regularized incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
	double fraction = 0;

	if (x <= 0)
		return 0;
	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a);
	/* It converges in a few times the square root of the larger parameter. */
	for (int m = (int)fmin(20 + 4 * sqrt(fmax(a, b)), TERMS_MAX); m >= 0; m--) {
		double even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2));
		double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));

		fraction = odd / (1 + even / (1 + fraction));
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a /
	       (1 + fraction);
}

static double two_sided_p(double t, double freedom)
{
	return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

struct estimate stats_estimate(const struct sample *sample)
{
	return (struct estimate){ mean_of(sample),
		                  sample->count > 1 ? variance_of_mean(sample) : NAN,
		                  (double)sample->count - 1 };
}

struct estimate stats_difference(struct estimate a, struct estimate b)
{
	double variance = a.variance + b.variance;

	return (struct estimate){ a.mean - b.mean, variance,
		                  variance > 0 ? variance * variance /
		                                         (a.variance * a.variance / a.freedom +
		                                          b.variance * b.variance / b.freedom)
		                               : a.freedom + b.freedom };
}

/* Newton's method on the logarithms of t and of its tail, whose curve is concave. */
double stats_t_critical(double alpha, double freedom)
{
	const double log_peak =
		lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - log(M_PI * freedom) / 2;
	double t = sqrt(-2 * log(alpha)), step = INFINITY;

	if (!(freedom > 0))
		return NAN;
	for (int i = 0; i < NEWTON_STEPS_MAX && t > 0 && fabs(step) > NEWTON_TOLERANCE; i++) {
		double tail = two_sided_p(t, freedom);
		double density = exp(log_peak - (freedom + 1) / 2 * log1p(t * t / freedom));

		step = log(tail / alpha) * tail / (2 * t * density);
		t *= exp(step);
	}
	return t;
}

double stats_half_width(struct estimate estimate, double alpha)
{
	return estimate.variance > 0
	               ? stats_t_critical(alpha, estimate.freedom) * sqrt(estimate.variance)
	               : estimate.variance;
}

double stats_welch_p(const struct sample *a, const struct sample *b)
{
	struct estimate gap = stats_difference(stats_estimate(a), stats_estimate(b));

	if (isnan(gap.variance))
		return NAN;
	return gap.variance == 0 ? gap.mean == 0
	                         : two_sided_p(gap.mean / sqrt(gap.variance), gap.freedom);
}

double stats_robust_deviation(const struct sample *sample, double centre)
{
	auto_sample struct sample gaps = { 0 };

	for (size_t i = 0; i < sample->count; i++)
		sample_add(&gaps, fabs(sample->values[i] - centre));
	sample_sort(&gaps);
	return sample_median(&gaps) / NORMAL_QUARTILE;
}

/* A difference has twice a value's variance, and neighbours share a value, which costs a third. */
struct estimate stats_noise(const struct sample *differences, size_t lag)
{
	auto_sample struct sample sizes = { 0 };
	double limit = JUMP_DEVIATIONS * stats_robust_deviation(differences, 0), sum = 0, count = 0;
	/* One jump is in `lag` of the differences. */
	size_t jumps_max = lag * MAX(2, differences->count / 10);

	/* Many jumps are the noise of a coarse figure, such as a percentile between two buckets. */
	for (size_t i = 0; i < differences->count; i++)
		sample_add(&sizes, fabs(differences->values[i]));
	sample_sort(&sizes);
	if (sizes.count > jumps_max && sizes.values[sizes.count - 1 - jumps_max] > limit)
		limit = sizes.values[sizes.count - 1 - jumps_max];
	for (size_t i = 0; i < differences->count; i++) {
		if (fabs(differences->values[i]) <= limit) {
			sum += differences->values[i] * differences->values[i];
			count++;
		}
	}
	return (struct estimate){ 0, sum / count / 2, count * 2 / 3 };
}

/* A steady creep is a regression and no noise, so it is taken out. */
double stats_variance_apart(struct sample *differences, size_t lag)
{
	double creep;

	sample_sort(differences);
	creep = sample_median(differences);
	for_each(difference, differences->values, differences->count)
		*difference -= creep;
	return stats_noise(differences, lag).variance;
}

size_t stats_lag_max(size_t pairs)
{
	return MIN(LAG_MAX, pairs / PAIRS_PER_LAG);
}
