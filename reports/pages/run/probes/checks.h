/* The table of checks. */
#pragma once

#include "reports/pages/run/section.h"

/* One row for each check, on the subject that decided it; the worst verdicts come first. */
struct table checks_at_their_worst(const struct summary *summary);
