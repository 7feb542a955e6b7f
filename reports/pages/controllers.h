/* What the reports say of a policy's controllers. */
#pragma once

#include "base/text.h"
#include "reports/analysis/summary.h"

/* Adds a note for each tmo that is not as published, and on what each throttle cost and saved. */
void controllers_describe(const json_t *summary, struct words *notes);
