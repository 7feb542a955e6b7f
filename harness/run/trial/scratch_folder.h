/* An empty folder for the commands of one trial, which they know as $TIERBENCH_SCRATCH. */
#pragma once

#include "model/job.h"
#include "run/run.h"

/* It is on the drive under test, if there is one. `*folder` stays NULL if no command names it. */
int scratch_folder_make(struct run *run, const struct job *job, char **folder, struct error *err);
/* With all that is in it. */
void scratch_folder_remove(char **folder);
