/* The words that a fleet carries in its JSON, and that its page repeats. */
#pragma once

#include "reports/analysis/fleet/fleet.h"

/* Writes its finding, and each host's reason. */
void fleet_describe(struct fleet *fleet);
