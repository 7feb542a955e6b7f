/* The worker's halves of all workloads. */
#pragma once

#include "workloads/types.h"

extern const struct workload_engine embedding_engine, command_engine, observed_engine,
	ledger_engine, latency_engine, bandwidth_engine, loaded_latency_engine, migration_engine,
	integrity_engine, fio_engine;
