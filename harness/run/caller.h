/* What tierbench inherits from whatever started it: a memory policy, a cpuset and cgroup limits. */
#pragma once

#include "model/notice.h"
#include "model/record/flags.h"
#include "run/plan/plan.h"

void caller_add_notices(const struct machine *machine, struct notices *notices);
/* Fails if the balloons would not fit the cgroup's limit, where the OOM killer might take anyone.
 */
int caller_check_limit(const struct plan *plan, struct error *err);
/* Flags what changes a trial of this cell. `cgroup_home` is where its cgroup goes, or NULL. */
void caller_flag_trial(const struct plan *plan, const struct plan_cell *cell,
                       const char *cgroup_home, struct flags *flags);
