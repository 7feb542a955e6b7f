/* What the job tells the store "segment". */
#pragma once

#include "base/schema.h"

struct segment_parameters {
	double share; /* of the slow tier, that it locks */
	double batch; /* the share of its items that wait before they are written back */
};

#define SCHEMA_OWNER struct segment_parameters
static const struct schema segment_parameters_schema = SCHEMA(FIELD(share), FIELD(batch));
#undef SCHEMA_OWNER
