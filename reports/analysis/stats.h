/* The few statistics that reports need. A trial is one sample. */
#pragma once

#include "base/doc.h"

struct sample {
	double *values;
	size_t count;
};

#define auto_sample CLEANUP(sample_free)

/* A sorted copy. It is empty if any value is missing, as dropping that would bias the rest. */
struct sample sample_of(const double *values, size_t count);
/* For one that starts empty. It leaves the sample unsorted. */
void sample_add(struct sample *sample, double value);
void sample_sort(struct sample *sample);
void sample_free(struct sample *sample);

/* Of a sorted sample; NAN if it is empty. */
double sample_median(const struct sample *sample);

/* Welch's two-sided test that two means are equal. NAN with fewer than two values on a side. */
double stats_welch_p(const struct sample *a, const struct sample *b);

/* A mean with its own variance, which is NAN from fewer than two values. */
struct estimate {
	double mean, variance, freedom;
};

struct estimate stats_estimate(const struct sample *sample);
/* a - b, with Welch and Satterthwaite's degrees of freedom. */
struct estimate stats_difference(struct estimate a, struct estimate b);
/* Student's t is further than this from 0 with probability `alpha`. */
double stats_t_critical(double alpha, double freedom);
/* Of the confidence interval that misses with probability `alpha`. */
double stats_half_width(struct estimate estimate, double alpha);

/* The standard deviation, by the median distance from a centre, so that outliers do not count. */
double stats_robust_deviation(const struct sample *sample, double centre);
/* The variance of one value of a series, from differences `lag` apart but for any jumps. */
struct estimate stats_noise(const struct sample *differences, size_t lag);
/*
 * A machine that wanders gives neighbours that agree better than runs further apart do. So the
 * variance of one run is the largest that stats_variance_apart() gives, from a lag of 2 up to
 * stats_lag_max() of the number of neighbouring pairs. It rearranges the differences.
 */
double stats_variance_apart(struct sample *differences, size_t lag);
size_t stats_lag_max(size_t pairs);
