/* Finds the least memory, or the cheapest mix, that keeps within the limits. */
#pragma once

#include "reports/analysis/capacity/capacity.h"

/* Sets the forecast's limits, and `recommended` or else what stands in its way. */
void search_sizes(struct forecast *forecast, const struct capacity_question *question);
