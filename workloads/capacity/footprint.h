/* Predicts a user's own program, from how its working set grows with time. */
#pragma once

#include "model/prediction.h"
#include "model/summary/cell.h"

int predictors_of_footprint(struct predictors *predictors, const struct summary_cell *cell,
                            struct error *err);
