/* Follows each gated metric through the nights, for its steps and its drift. */
#pragma once

#include "reports/analysis/trend/trend.h"

/* `results` are oldest first, and `baseline` may be empty. Overwrites all of `trend`. */
void trend_follow(const struct results *results, const struct results *baseline,
                  const struct gate *gate, struct trend *trend);
