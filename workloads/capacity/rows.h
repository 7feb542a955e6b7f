/* Predicts the embedding workload, under kernel paging and the managed store. See
 * docs/method/capacity.md.
 */
#pragma once

#include "model/prediction.h"
#include "model/profile/capacity_section.h"
#include "model/workload_spec.h"

int predictors_of_rows(struct predictors *predictors, const struct workload_spec *recorded,
                       const struct capacity_section *options, struct error *err);
