/* Threads that work beside the workload's own. */
#pragma once

#include <pthread.h>

#include "model/job.h"

/* It runs on the run's CPUs that the team leaves free or, if there are none, on any of them. */
int helper_start(pthread_t *thread, const struct job *job, void *(*work)(void *), void *argument,
                 struct error *err);
/* Lets the calling thread, and what it starts, use all of the run's CPUs and no others. */
int helper_use_all_cpus(const struct job *job, struct error *err);
