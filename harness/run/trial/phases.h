/* Takes a started worker through fill, warm-up, the measured window and the checksum. */
#pragma once

#include "run/runner.h"
#include "run/trial/worker_process.h"

/* phases_run() fails with this where the trial is sure to be invalid. */
#define PHASES_INVALID (-EMEDIUMTYPE)

/* Adds "worker", "warmup", "readings", "drifted" and the histograms to `record`, as they come. */
int phases_run(struct run *run, struct worker_process *worker, const json_t *job, json_t *record,
               struct error *err);
