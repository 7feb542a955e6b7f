#include "workloads/streams/zipf.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

/*
 * libm's log and exp differ in the last bit between versions and CPUs, which now and then would
 * choose another row and change the checksum. These two use only operations that IEEE 754 defines
 * exactly, and are good to about 1e-15.
 */
static double exact_log(double x)
{
	int exponent;
	double mantissa = frexp(x, &exponent), z, sum = 0;

	if (mantissa < M_SQRT1_2) {
		mantissa *= 2;
		exponent--;
	}
	/* log m = 2 atanh z */
	z = (mantissa - 1) / (mantissa + 1);
#pragma GCC unroll 10
	for (int k = 19; k >= 1; k -= 2)
		sum = sum * (z * z) + 1.0 / k;
	return 2 * z * sum + exponent * M_LN2;
}

static double exact_exp(double x)
{
	static const double inverse_factorial[] = {
		1.0 / 479001600,
		1.0 / 39916800,
		1.0 / 3628800,
		1.0 / 362880,
		1.0 / 40320,
		1.0 / 5040,
		1.0 / 720,
		1.0 / 120,
		1.0 / 24,
		1.0 / 6,
		0.5,
		1,
		1,
	};
	int64_t twos = (int64_t)(x * M_LOG2E + (x < 0 ? -0.5 : 0.5));
	double rest = x - (double)twos * M_LN2, sum = 0, scale;
	uint64_t scale_bits = (uint64_t)(twos + 1023) << 52;

	if (twos < -1022 || twos > 1023)
		return twos < 0 ? 0 : INFINITY;
	for (size_t i = 0; i < sizeof(inverse_factorial) / sizeof(double); i++)
		sum = sum * rest + inverse_factorial[i];
	memcpy(&scale, &scale_bits, sizeof(scale));
	return sum * scale;
}

/* Near 0 the two quotients below lose their digits, and their series take over. */
#define SERIES_BELOW 1e-3

/* The area under x^-alpha from 1 to x. */
static double area(double x, double alpha)
{
	double log_x = exact_log(x), t = (1 - alpha) * log_x;

	if (fabs(t) < SERIES_BELOW)
		return log_x * (1 + t * (0.5 + t * (1.0 / 6 + t * (1.0 / 24))));
	return (exact_exp(t) - 1) / (1 - alpha);
}

static double area_inverse(double u, double alpha)
{
	double t = (1 - alpha) * u;

	if (fabs(t) < SERIES_BELOW)
		return exact_exp(u * (1 - t * (0.5 - t * (1.0 / 3 - t * (0.25 - t * 0.2)))));
	if (t <= -1)
		return alpha > 1 ? INFINITY : 0;
	return exact_exp(exact_log(1 + t) / (1 - alpha));
}

static double height(double x, double alpha)
{
	return exact_exp(-alpha * exact_log(x));
}

struct zipf zipf_make(uint64_t size, double alpha)
{
	return (struct zipf){
		.size = (double)size,
		.alpha = alpha,
		.area_low = area(1.5, alpha) - 1,
		.area_high = area((double)size + 0.5, alpha),
		.always_accept = 2 - area_inverse(area(2.5, alpha) - height(2, alpha), alpha),
	};
}

uint64_t zipf_rank(const struct zipf *zipf, uint64_t bits)
{
	for (;; bits = random_at(bits, 0)) {
		double u = zipf->area_low + random_unit(bits) * (zipf->area_high - zipf->area_low);
		double x = area_inverse(u, zipf->alpha);
		double k = x < 1 ? 1 : x > zipf->size ? zipf->size : (double)(int64_t)(x + 0.5);

		if (k - x <= zipf->always_accept ||
		    u >= area(k + 0.5, zipf->alpha) - height(k, zipf->alpha))
			return (uint64_t)k - 1;
	}
}
