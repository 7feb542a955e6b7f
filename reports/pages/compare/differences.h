/* What differs between two sides' kernels, knobs, hardware and profiles. No verdict rests on it. */
#pragma once

#include "reports/analysis/compare/comparison.h"

void compare_list_differences(struct comparison *comparison);
