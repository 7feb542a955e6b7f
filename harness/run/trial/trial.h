/* One run of one cell, in a fresh worker. */
#pragma once

#include "model/record/trial.h"
#include "run/run.h"

/*
 * Fills `trial` and `*samples`, whatever happens: a trial that fails is recorded as aborted. It is
 * an error only if the system could not be put back. The caller frees both.
 */
int trial_run(struct run *run, const struct plan_trial *planned, struct trial *trial,
              char **samples, struct error *err);
