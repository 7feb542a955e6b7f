/* The history of a profile's runs. docs/nightly.md has the method and the fields. */
#pragma once

#include "reports/results.h"

/* `results` are as gathered, with their problems. `baseline` is an array of runs, or NULL. */
json_t *trend_build(json_t *results, json_t *baseline, const struct gate *gate);
