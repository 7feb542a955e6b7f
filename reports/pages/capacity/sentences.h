/* The answer of `tierbench capacity`, in words. */
#pragma once

#include "base/units.h"
#include "reports/analysis/capacity/capacity.h"

/* The caller frees these. */
char *capacity_headline(const struct capacity *capacity);
char *capacity_limits_text(const struct forecast *forecast);

struct label slowdown_label(double slowdown);
/* "no wear" if nothing is written. */
struct label life_label(double days);
