/* What `tierbench observe` runs: it only waits, for as long as the job does. */
#pragma once

#include "model/workload_spec.h"

bool observed_is_running(const struct observed_job *job);
