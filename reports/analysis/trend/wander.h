/* Tells a step in a series from the slow wandering of a machine. A pure function. */
#pragma once

#include <stddef.h>

/*
 * `starts` has the first point of each new level. Those that wandering explains as well are removed
 * from it, and the number left is returned. `alpha` is the chance of keeping any in a flat series.
 */
size_t wander_keep_steps(const double *values, size_t count, size_t *starts, size_t step_count,
                         double alpha);
