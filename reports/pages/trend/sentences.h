/* The words that a trend carries in its JSON, and that its page repeats. */
#pragma once

#include "reports/analysis/trend/trend.h"

/*
 * Writes its finding, its warnings, and what has stopped. `baseline_problem` is why a baseline that
 * is there could not be read, or NULL.
 */
void trend_describe(struct trend *trend, const char *baseline_problem);
