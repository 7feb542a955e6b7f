/* Takes up a run that was stopped, from its result folder. */
#pragma once

#include "model/record/record.h"
#include "run/plan/plan.h"

/*
 * Refuses unless `fresh`, the manifest of a new plan, is of the recorded experiment on the recorded
 * machine. Then takes the finished trials out of the plan, and makes the record's manifest, in
 * memory, the one to go on with. It takes parts of `fresh` for that.
 */
int resume_prepare(struct record *record, struct plan *plan, struct manifest *fresh,
                   struct error *err);
