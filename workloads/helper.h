/* Threads that work beside the training threads. */
#pragma once

#include <pthread.h>

#include "base/doc.h"
#include "base/error.h"

/* It runs on the run's CPUs that do not train or, if all do, on any of them. */
int helper_start(pthread_t *thread, const json_t *job, void *(*work)(void *), void *argument,
                 struct error *err);
/* Lets the calling thread, and what it starts, use all of the run's CPUs and no others. */
int helper_use_all_cpus(const json_t *job, struct error *err);
