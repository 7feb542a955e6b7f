/* A sweep as charts. */
#pragma once

#include "reports/pages/run/section.h"

/* Draws one metric of the whole run as one chart of lines, if it fits in one; says whether it did.
 */
bool sweeps_draw_whole(struct document *doc, const struct run_view *run,
                       const struct metric *metric, const char *title);
