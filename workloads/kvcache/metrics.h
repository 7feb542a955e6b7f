/* The metrics of the KV cache workload, under any policy. */
#pragma once

#include "model/metrics/definition.h"

/* Ended by a row without a name. */
extern const struct metric kv_metrics[];
