#include "model/record/costs.h"

static const char *const source_names[] = { "default", "given", "measured", "emulated" };
const struct schema cost_source_schema = SCHEMA_ENUM(source_names);

/* clang-format off */
#define COST(key, kind) \
	FIELD_AS(key ".value", of[kind].value), FIELD_OF(key ".source", of[kind].source, cost_source_schema)

#define SCHEMA_OWNER struct model_costs
const struct schema model_costs_schema = SCHEMA(
	COST("fast_latency_ns", COST_FAST_LATENCY), COST("slow_latency_ns", COST_SLOW_LATENCY),
	COST("pool_latency_ns", COST_POOL_LATENCY), COST("ssd_latency_ns", COST_SSD_LATENCY),
	COST("migrate_bytes_per_s", COST_MIGRATE_BANDWIDTH),
	COST("ssd_read_bytes_per_s", COST_SSD_READ_BANDWIDTH),
	COST("ssd_write_bytes_per_s", COST_SSD_WRITE_BANDWIDTH), FIELD(from, .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */
