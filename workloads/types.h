/* The supervisor's halves of all workloads. They need no OpenMP. */
#pragma once

#include "model/workload.h"

extern const struct workload_type embedding_type, command_type, ledger_type, latency_type,
	bandwidth_type, loaded_latency_type, migration_type, integrity_type, fio_type;
/* For `tierbench observe` alone, so it is not in the list. */
extern const struct workload_type observed_type;

/* NULL-terminated. */
extern const struct workload_type *const workload_types[];
