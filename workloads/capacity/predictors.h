/* Makes the predictors for any workload that has some. Call predictors_free() even after a failure.
 */
#pragma once

#include "model/prediction.h"
#include "model/profile/capacity_section.h"
#include "model/summary/cell.h"

/* Whether its stream is known, so that no run is needed. */
bool predictors_exist_for(const struct workload_spec *spec);
int predictors_of_spec(struct predictors *predictors, const struct workload_spec *spec,
                       const struct capacity_section *options, struct error *err);
/* From the cell's stream or, if it ran a user's own program, from its working set. */
int predictors_of_cell(struct predictors *predictors, const struct summary_cell *cell,
                       const struct capacity_section *options, struct error *err);
