/* Tells a real step in a series from a machine whose speed only wanders. A pure function. */
#pragma once

#include "reports/analysis/trend/steps.h"

/*
 * Removes from `steps` those that wandering explains about as well. `count` is the length of
 * steps->cleaned, and `alpha` the chance of keeping any step in a series that has none.
 */
void wander_drop_steps(struct steps *steps, size_t count, double alpha);
