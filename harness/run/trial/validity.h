/* Judges from a finished trial's record whether it did what was planned. */
#pragma once

#include "run/plan/plan.h"

/* Fails if more is in the machine's other swap areas than at the reading `start`. */
int validity_check_spill(const json_t *start, double other_used_bytes, struct error *err);

/* Sets "status" to valid or invalid, with "reason"; "acted"; and "flags", which are warnings. */
void validity_judge(const struct plan *plan, const struct plan_cell *cell, const json_t *manifest,
                    json_t *trial);
