/* One profile's results from many hosts. docs/fleet.md has the method and the fields. */
#pragma once

#include "reports/results.h"

/* `results` are as gathered, with their problems. */
json_t *fleet_build(json_t *results, const struct gate *gate, bool redacts);
