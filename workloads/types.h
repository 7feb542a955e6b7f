/* Every workload, and the supervisor's halves of them. */
#pragma once

#include "model/workload.h"

/*
 * Each line stands for NAME_type, which the supervisor links, and NAME_engine, which only the
 * worker does. So an engine that uses OpenMP needs a file apart from its type. The first is the
 * default.
 */
/* clang-format off */
#define WORKLOAD_LIST(WORKLOAD) \
	WORKLOAD(embedding) \
	WORKLOAD(kvcache) \
	WORKLOAD(command) \
	WORKLOAD(ledger) \
	WORKLOAD(latency) \
	WORKLOAD(bandwidth) \
	WORKLOAD(loaded_latency) \
	WORKLOAD(migration) \
	WORKLOAD(integrity) \
	WORKLOAD(fio)
/* clang-format on */

#define DECLARE_TYPE(name) extern const struct workload_type name##_type;
WORKLOAD_LIST(DECLARE_TYPE)

/* For `tierbench observe` alone, so it is not in the list. */
extern const struct workload_type observed_type;

/* NULL-terminated. */
extern const struct workload_type *const workload_types[];
