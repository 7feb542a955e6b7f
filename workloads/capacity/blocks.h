/* Predicts a KV cache's hits at every size, from one pass over its requests. */
#pragma once

#include "model/prediction.h"
#include "model/profile/capacity_section.h"
#include "model/workload_spec.h"

int predictors_of_blocks(struct predictors *predictors, const struct workload_spec *workload,
                         const struct capacity_section *options, struct error *err);
