#include "workloads/types.h"

const struct workload_type *const workload_types[] = {
	&embedding_type,      &command_type,   &ledger_type,    &latency_type, &bandwidth_type,
	&loaded_latency_type, &migration_type, &integrity_type, &fio_type,     NULL
};
