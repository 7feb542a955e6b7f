#include "workloads/types.h"

const struct workload_type *const workload_types[] = { &embedding_type, &command_type, &ledger_type,
	                                               NULL };
