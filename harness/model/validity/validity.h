/*
 * Whether a trial did what was planned, judged from the raw record alone. The runner asks as each
 * trial ends, and `report` asks again, so that a corrected rule reaches old results.
 */
#pragma once

#include "model/record/manifest.h"
#include "model/record/trial.h"

/*
 * Sets the status, reason, `acted` and flags of a stored trial anew. Where the record lacks the
 * readings for a rule, what is stored stands; so it does for a trial that never ran to its end.
 */
void validity_review(const struct manifest *manifest, struct trial *trial);
/* The first verdict on a trial that has just run to its end. */
void validity_judge(const struct manifest *manifest, struct trial *trial);
