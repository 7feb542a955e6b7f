/* The inputs of modelled_slowdown, as a run resolved them from its [costs] section. */
#pragma once

#include "model/tiers.h"

/* The latencies are in the order of enum place. */
enum cost_kind {
	COST_FAST_LATENCY = PLACE_FAST,
	COST_SLOW_LATENCY = PLACE_SLOW,
	COST_POOL_LATENCY = PLACE_POOL,
	COST_SSD_LATENCY = PLACE_SSD,
	COST_MIGRATE_BANDWIDTH,
	COST_SSD_READ_BANDWIDTH,
	COST_SSD_WRITE_BANDWIDTH,
	COST_KINDS,
};

enum cost_source {
	COST_DEFAULT,
	COST_GIVEN,
	COST_MEASURED, /* in the result that `from` names */
	COST_EMULATED, /* likewise, but in the lab */
};

struct model_costs {
	struct {
		double value; /* in nanoseconds, or in bytes a second */
		enum cost_source source;
	} of[COST_KINDS];
	char *from; /* or NULL */
};

#define COSTS_READ_BYTES_MIN 4096 /* a drive reads a smaller block no faster */

/* What the average lookup asks of the tiers. */
struct lookup_cost {
	double shares[PLACE_COUNT];
	double ssd_waits;
	double migrated_bytes, ssd_read_bytes, ssd_write_bytes;
};

/* Its time, over that of a lookup in fast memory. */
double costs_slowdown(const struct model_costs *costs, const struct lookup_cost *lookup);

extern const struct schema model_costs_schema, cost_source_schema;

static inline bool cost_is_latency(enum cost_kind kind)
{
	return kind <= COST_SSD_LATENCY;
}
