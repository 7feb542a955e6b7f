/* Takes a started worker through fill, warm-up, the measured window and the checksum. */
#pragma once

#include "run/trial/phase.h"

/* Adds the readings, and all that the worker says, to `trial` as they come. */
int phases_run(struct run *run, struct worker_process *worker, const struct job *job,
               struct trial *trial, struct error *err);
