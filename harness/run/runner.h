/* Carries out a plan, and leaves the machine as it was. */
#pragma once

#include "run/run.h"

/* A run that a guard stopped is no failure: its manifest says so. */
int run_execute(struct run *run, struct error *err);
