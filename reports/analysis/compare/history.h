/* How much one run differs from another on this machine, as earlier results show. */
#pragma once

#include "reports/analysis/compare/comparison.h"

/*
 * The variance of one run's mean, over its square, in the cells that are like `model`; NAN with
 * too little history. Only reboots show the noise between boots.
 */
struct estimate history_noise(const struct compare_request *request,
                              const struct result_cell *model, const struct metric *metric,
                              bool needs_reboots);
