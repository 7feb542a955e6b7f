/* What a buyer must be told about the question itself, beside what its predictor cannot know. */
#pragma once

#include "reports/analysis/capacity/capacity.h"

/* Adds to the cautions of the forecast that is recommended from. */
void capacity_add_cautions(struct capacity *capacity);
