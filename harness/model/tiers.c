#include "model/tiers.h"

static const char *const placement_names[] = { "first-touch", "fast", "slow", "interleave" };

const struct schema placement_schema = SCHEMA_ENUM(placement_names);

struct label tier_key(enum tier tier, const char *suffix)
{
	static const char *const names[TIER_COUNT] = { "fast", "slow", "pool" };
	struct label key;

	snprintf(key.text, sizeof(key.text), "%s%s", names[tier], suffix);
	return key;
}

const char *const place_names[PLACE_COUNT] = { "fast", "slow", "pool", "ssd" };
