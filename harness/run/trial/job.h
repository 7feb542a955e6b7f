/* Turns a planned trial into the job that its worker is sent. */
#pragma once

#include "model/job.h"
#include "run/plan/plan.h"

/* `ssd` is the plan's, resolved, or NULL; `folder` is the result's. It gives a `struct job`. */
struct job job_make(const struct plan *plan, const struct plan_trial *trial, const char *ssd,
                    const char *folder);
