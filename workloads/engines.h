/* The worker's halves of all workloads. */
#pragma once

#include "workloads/types.h"

extern const struct workload_engine embedding_engine, command_engine, observed_engine,
	ledger_engine;
