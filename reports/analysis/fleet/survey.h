/* Judges each host by its own run, and then against the others. */
#pragma once

#include "reports/analysis/fleet/fleet.h"

/* Each result is a host, whether it could be read or not. Overwrites all of `fleet`. */
void fleet_survey(const struct results *results, const struct gate *gate, bool redacts,
                  struct fleet *fleet);
