/* The metrics that belong to no mechanism. metric.h has all of them together. */
#pragma once

#include "model/metrics/definition.h"

extern const struct metric core_metrics[];
extern const size_t core_metric_count;
