/* One run of one cell, in a fresh worker. */
#pragma once

#include "run/runner.h"

/*
 * Fills `record` and `*samples`, whatever happens: a trial that fails is recorded as aborted. It is
 * an error only if the system could not be put back. The caller frees `*samples`.
 */
int trial_run(struct run *run, const struct plan_trial *planned, json_t *record, char **samples,
              struct error *err);
