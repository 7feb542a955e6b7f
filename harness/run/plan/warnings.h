/* What may spoil a run or cut it short, as far as can be seen before it starts. */
#pragma once

#include "model/notice.h"
#include "run/plan/estimate.h"

void plan_warnings(const struct plan *plan, const struct estimate *estimate,
                   struct notices *notices);
/* One of those, that the report repeats. */
void plan_notice_left_out(const struct plan *plan, struct notices *notices);
