/* From the verdicts on single metrics to that on the whole, with its doubts and explanations. */
#pragma once

#include "reports/analysis/compare/comparison.h"

void compare_conclude(struct comparison *comparison);
