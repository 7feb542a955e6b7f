#include "run/trial/settle.h"

#include <math.h>

#define WARMUP_TOLERANCE 0.05
#define WINDOW_TOLERANCE 0.15
#define BURST_ALLOWANCE 3          /* on the tolerance, when migrations decide */
#define NEGLIGIBLE_PER_LOOKUP 1e-4 /* pages */
#define NEGLIGIBLE_PER_S 256
#define QUIET_INTERVALS_MIN 4
#define BUSY_INTERVALS_MIN 12
#define SWAP_TURNOVERS 2
#define WINDOW_STEPS_MIN 40

void traffic_add(struct traffic *traffic, struct traffic_point point)
{
	if (traffic->offered++ % (UINT64_C(1) << traffic->thinnings))
		return;
	if (traffic->count == TRAFFIC_POINTS) {
		traffic->count /= 2;
		traffic->thinnings++;
		for (size_t i = 0; i < traffic->count; i++)
			traffic->points[i] = traffic->points[2 * i];
	}
	traffic->points[traffic->count++] = point;
}

/* A kernel that lacks a counter gives NAN, which says nothing against a steady state. */
static bool negligible(double pages, const struct traffic_point *from,
                       const struct traffic_point *to)
{
	return !(pages > fmin(NEGLIGIBLE_PER_LOOKUP * (to->lookups - from->lookups),
	                      NEGLIGIBLE_PER_S * (to->seconds - from->seconds)));
}

/* Beyond the tolerance, allows the three standard deviations that counting alone would give. */
static bool rates_agree(const double pages[2], const double lookups[2], double tolerance)
{
	double first = pages[0] / lookups[0], second = pages[1] / lookups[1];
	double noise = sqrt(first / lookups[0] + second / lookups[1]);

	return fabs(first - second) <= tolerance * (first + second) / 2 + 3 * noise;
}

static bool quiet_between(const struct traffic_point *a, const struct traffic_point *b)
{
	return negligible(b->refilled_pages - a->refilled_pages, a, b) &&
	       negligible(b->migrated_pages - a->migrated_pages, a, b);
}

static bool steady(const struct traffic_point *a, const struct traffic_point *b,
                   const struct traffic_point *c, double tolerance)
{
	double lookups[] = { b->lookups - a->lookups, c->lookups - b->lookups };
	double refills[] = { b->refilled_pages - a->refilled_pages,
		             c->refilled_pages - b->refilled_pages };
	double moves[] = { b->migrated_pages - a->migrated_pages,
		           c->migrated_pages - b->migrated_pages };

	if (!negligible(refills[0] + refills[1], a, c))
		return rates_agree(refills, lookups, tolerance);
	return quiet_between(a, c) || rates_agree(moves, lookups, BURST_ALLOWANCE * tolerance);
}

bool settle_reached(const struct traffic *traffic)
{
	const struct traffic_point *last, *middle, *half;
	size_t quarter;

	if (traffic->count <= QUIET_INTERVALS_MIN)
		return false;
	quarter = (traffic->count - 1) / 4;
	last = &traffic->points[traffic->count - 1];
	middle = last - quarter;
	half = middle - quarter;
	if (last->lookups == middle->lookups || middle->lookups == half->lookups)
		return false;
	if (traffic->count <= BUSY_INTERVALS_MIN)
		return quiet_between(traffic->points, last);
	/* The fill leaves the wrong pages in memory. Replacing them is a drift too slow to see
	 * early. */
	if (!negligible(last->refilled_pages - half->refilled_pages, half, last) &&
	    last->refilled_pages - traffic->points[0].refilled_pages <
	            SWAP_TURNOVERS * last->swapped_pages)
		return false;
	return steady(half, middle, last, WARMUP_TOLERANCE);
}

bool settle_drifted(const struct traffic *traffic)
{
	const struct traffic_point *first = traffic->points, *middle, *last;

	/* With few steps, a sample catches the counters in the middle of one. */
	if (traffic->count < 3 ||
	    traffic->points[traffic->count - 1].steps - first->steps < WINDOW_STEPS_MIN)
		return false;
	middle = first + traffic->count / 2;
	last = first + traffic->count - 1;
	return first->lookups < middle->lookups && middle->lookups < last->lookups &&
	       !steady(first, middle, last, WINDOW_TOLERANCE);
}
