/* Where a noisy series changes its level. A pure function. */
#pragma once

#include "reports/analysis/stats.h"

#define STEPS_POINTS_MIN 6

struct steps {
	size_t *starts, count;  /* the first point of each level but the first */
	struct estimate noise;  /* of one point */
	double wander_variance; /* beyond that; neighbours share it, so no mean lessens it */
	double slope;    /* for each point, if a line fits better than levels do; or else 0 */
	double *cleaned; /* the values, with each lone spike as its nearer neighbour */
};

/* It needs STEPS_POINTS_MIN values. `alpha` is the chance of finding anything in a flat series. */
struct steps steps_find(const double *values, size_t count, double alpha);
/* Of the cleaned values from `start` up to, but without, `end`. */
double steps_mean(const struct steps *steps, size_t start, size_t end);
void steps_free(struct steps *steps);
