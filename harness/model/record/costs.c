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

double costs_slowdown(const struct model_costs *costs, const struct lookup_cost *lookup)
{
	/* A row from the drive is then read in memory like any other. */
	double waiting_ns = lookup->ssd_waits * costs->of[COST_SSD_LATENCY].value +
	                    lookup->shares[PLACE_SSD] * costs->of[COST_FAST_LATENCY].value;
	double moving_s = lookup->migrated_bytes / costs->of[COST_MIGRATE_BANDWIDTH].value +
	                  lookup->ssd_read_bytes / costs->of[COST_SSD_READ_BANDWIDTH].value +
	                  lookup->ssd_write_bytes / costs->of[COST_SSD_WRITE_BANDWIDTH].value;

	for (enum place place = 0; place < PLACE_SSD; place++)
		waiting_ns += lookup->shares[place] * costs->of[place].value;
	return (waiting_ns + 1e9 * moving_s) / costs->of[COST_FAST_LATENCY].value;
}
