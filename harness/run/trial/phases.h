/* Takes a started worker through fill, warm-up, the measured window and the checksum. */
#pragma once

#include "model/record/trial.h"
#include "run/run.h"
#include "run/trial/worker_process.h"

/* phases_run() fails with this where the trial is sure to be invalid. */
#define PHASES_INVALID (-EMEDIUMTYPE)

/* Adds the readings, and all that the worker says, to `trial` as they come. */
int phases_run(struct run *run, struct worker_process *worker, const json_t *job,
               struct trial *trial, struct error *err);
