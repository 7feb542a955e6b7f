/* The host's memory tiers, and the ways of placing a workload on them. */
#pragma once

#include "base/schema.h"
#include "base/units.h"

/* Fastest first. */
enum tier {
	TIER_FAST,
	TIER_SLOW,
	TIER_POOL,
	TIER_COUNT,
};

#define for_each_tier(item) for (enum tier item = TIER_FAST; (item) < TIER_COUNT; (item)++)

/* Its key in [tiers], with "", "_nodes" or "_bytes" after it. */
struct label tier_key(enum tier tier, const char *suffix);

/* Where an item can be: on one of the memory tiers, or on the drive. */
enum place {
	PLACE_FAST = TIER_FAST,
	PLACE_SLOW = TIER_SLOW,
	PLACE_POOL = TIER_POOL,
	PLACE_SSD,
	PLACE_COUNT,
	PLACE_UNKNOWN = PLACE_COUNT,
};

/* "fast", "slow", "pool" and "ssd". */
extern const char *const place_names[PLACE_COUNT];

/* Where a policy has new and swapped-in pages go. */
enum placement {
	PLACEMENT_FIRST_TOUCH,
	PLACEMENT_FAST,
	PLACEMENT_SLOW,
	PLACEMENT_INTERLEAVE,
};

extern const struct schema placement_schema;
