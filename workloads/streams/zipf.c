#include "workloads/streams/zipf.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

#define EXP_BOUND 800.0 /* beyond this, e^x is 0 or infinite */
#define BLOCK 64

/*
 * libm's log and exp differ in the last bit between versions and CPUs, which now and then would
 * choose another row and change the checksum. These two use only operations that IEEE 754 defines
 * exactly, and are good to about 1e-15. They have no branches, so that a loop of them is
 * vectorised.
 */
static inline double exact_log(double x)
{
	const uint64_t fraction = (UINT64_C(1) << 52) - 1, half = UINT64_C(1022) << 52;
	uint64_t bits, twos_bits;
	double mantissa, exponent, z, sum = 0;

	/* What frexp() gives for a positive normal number. Added to 2^52, a field reads as a
	 * double. */
	memcpy(&bits, &x, sizeof(bits));
	twos_bits = bits >> 52 | UINT64_C(1075) << 52;
	bits = (bits & fraction) | half;
	memcpy(&mantissa, &bits, sizeof(mantissa));
	memcpy(&exponent, &twos_bits, sizeof(exponent));
	exponent -= 0x1p52 + (mantissa < M_SQRT1_2 ? 1023 : 1022);
	mantissa *= mantissa < M_SQRT1_2 ? 2.0 : 1.0;
	/* log m = 2 atanh z */
	z = (mantissa - 1) / (mantissa + 1);
#pragma GCC unroll 10
	for (int k = 19; k >= 1; k -= 2)
		sum = sum * (z * z) + 1.0 / k;
	return 2 * z * sum + exponent * M_LN2;
}

static inline double exact_exp(double x)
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
	const double bounded = x < -EXP_BOUND ? -EXP_BOUND : x > EXP_BOUND ? EXP_BOUND : x;
	const double twos = (int32_t)(bounded * M_LOG2E + (x < 0 ? -0.5 : 0.5));
	double rest = bounded - twos * M_LN2, sum = 0, scale = twos + (0x1p52 + 1023);
	uint64_t scale_bits;

#pragma GCC unroll 13
	for (size_t i = 0; i < sizeof(inverse_factorial) / sizeof(double); i++)
		sum = sum * rest + inverse_factorial[i];
	memcpy(&scale_bits, &scale, sizeof(scale));
	scale_bits <<= 52;
	memcpy(&scale, &scale_bits, sizeof(scale));
	return twos < -1022 ? 0 : twos > 1023 ? INFINITY : sum * scale;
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

static inline double log_of_area_inverse(double u, double alpha)
{
	const double t = (1 - alpha) * u;
	const double series = u * (1 - t * (0.5 - t * (1.0 / 3 - t * (0.25 - t * 0.2))));
	const double quotient = exact_log(1 + t) / (1 - alpha),
		     limit = alpha > 1 ? INFINITY : -INFINITY;

	return fabs(t) < SERIES_BELOW ? series : t <= -1 ? limit : quotient;
}

static double area_inverse(double u, double alpha)
{
	return exact_exp(log_of_area_inverse(u, alpha));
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

static double area_at(const struct zipf *zipf, uint64_t bits)
{
	return zipf->area_low + random_unit(bits) * (zipf->area_high - zipf->area_low);
}

/* `x` is the area_inverse() of the first try. */
static uint64_t accept_or_retry(const struct zipf *zipf, uint64_t bits, double x)
{
	for (;;) {
		double k = x < 1 ? 1 : x > zipf->size ? zipf->size : (double)(int64_t)(x + 0.5);

		if (k - x <= zipf->always_accept ||
		    area_at(zipf, bits) >= area(k + 0.5, zipf->alpha) - height(k, zipf->alpha))
			return (uint64_t)(int64_t)k - 1;
		bits = random_at(bits, 0);
		x = area_inverse(area_at(zipf, bits), zipf->alpha);
	}
}

/* Each is a long chain of operations, so the CPU is kept busy only by working on many at once. */
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
invert_areas(double *values, size_t count, double alpha)
{
	for (size_t i = 0; i < count; i++)
		values[i] = log_of_area_inverse(values[i], alpha);
	for (size_t i = 0; i < count; i++)
		values[i] = exact_exp(values[i]);
}

void zipf_ranks(const struct zipf *zipf, uint64_t *bits, size_t count)
{
	for (size_t first = 0; first < count; first += BLOCK, bits += BLOCK) {
		const size_t block = count - first < BLOCK ? count - first : BLOCK;
		double x[BLOCK];

		for (size_t i = 0; i < block; i++)
			x[i] = area_at(zipf, bits[i]);
		invert_areas(x, block, zipf->alpha);
		for (size_t i = 0; i < block; i++)
			bits[i] = accept_or_retry(zipf, bits[i], x[i]);
	}
}

uint64_t zipf_rank(const struct zipf *zipf, uint64_t bits)
{
	return accept_or_retry(zipf, bits, area_inverse(area_at(zipf, bits), zipf->alpha));
}
