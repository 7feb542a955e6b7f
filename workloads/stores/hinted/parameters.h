/* What the job tells the store "hints". */
#pragma once

#include "base/schema.h"

struct hints_parameters {
	bool move; /* pages between tiers itself, as opposed to advising the kernel */
	uint64_t ahead_ns;
	bool after_use;   /* pages are given up too, once no step in sight needs them */
	uint64_t threads; /* 0: in proportion to the workload's */
};

#define SCHEMA_OWNER struct hints_parameters
static const struct schema hints_parameters_schema =
	SCHEMA(FIELD(move), FIELD(ahead_ns), FIELD(after_use), FIELD(threads, .optional = true));
#undef SCHEMA_OWNER
