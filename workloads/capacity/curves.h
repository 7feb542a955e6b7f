/* How often a cache of each size must read a unit back, and write one out, in its steady state. */
#pragma once

#include "workloads/capacity/history.h"

#define CURVE_SIZES 12

/* Units for each lookup. */
struct unit_traffic {
	double refills, writes;
};

/* A cache that evicts what was used longest ago. One pass gives it for every size. */
struct lru_curve {
	struct history history; /* without its uses */
	/* For each size up to the history's seen_units, how many a cache of that size has. */
	uint32_t *refills, *writes;
	uint64_t first_writes; /* to units that no use had shown to be dirty or clean */
};

/* Another policy, which is tried at a few sizes. Between them it keeps its ratio to LRU. */
struct relative_curve {
	uint64_t sizes[CURVE_SIZES];
	struct unit_traffic ratios[CURVE_SIZES];
};

/* Call lru_curve_free() even after a failure. */
int lru_curve_make(struct lru_curve *curve, const struct history *history, struct error *err);
/* `units` is the cache's size in real units. */
struct unit_traffic lru_curve_at(const struct lru_curve *curve, double units);
/* The largest cache that the history's warm-up filled, in real units; INFINITY if that is any. */
double lru_curve_filled_units(const struct lru_curve *curve);
void lru_curve_free(struct lru_curve *curve);

/* Chooses the sizes, in the history's own units. */
struct relative_curve relative_curve_start(const struct history *history);
/* Takes what the policy did at one of them, after the warm-up. */
void relative_curve_set(struct relative_curve *curve, const struct lru_curve *lru, size_t at,
                        uint64_t refills, uint64_t writes);
struct unit_traffic relative_curve_at(const struct relative_curve *curve,
                                      const struct lru_curve *lru, double units);

/* Of a policy with perfect foresight: see workloads/floor/floor.h. */
int relative_curve_of_floor(struct relative_curve *curve, const struct lru_curve *lru,
                            const struct history *history, struct error *err);
