/* A profile's [metric.NAME] sections, which declare the figures that a command gives. */
#pragma once

#include "model/metrics/definition.h"

extern const struct option_row metric_options[];

/* `names` has the NAME of each such section. The caller frees `metrics` by their schema. */
int metric_sections_read(const struct settings *profile, const struct words *names,
                         struct app_metrics *metrics, struct error *err);
