/* Compares two sets of runs, cell by cell and metric by metric. */
#pragma once

#include "reports/analysis/compare/comparison.h"

/* Overwrites all of `comparison`. */
void compare_runs(const struct compare_request *request, struct comparison *comparison);
