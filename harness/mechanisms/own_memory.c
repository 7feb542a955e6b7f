/* What the mechanisms share that keep to the tiers' sizes by themselves. */
#include "model/profile/profile.h"

/* Of a tier that was given no size: nothing holds the rest of the host back. */
#define UNSIZED_SHARE 0.9

char *mechanism_why_not_own_memory(const struct mechanism_site *site, const char *what)
{
	const struct policy *policy = &site->cell->policy;

	if (policy->placement != PLACEMENT_FIRST_TOUCH || (policy->traits & TRAIT_WORKS_ON_PAGES))
		return xasprintf("%s places all its data itself; do not combine it with a "
		                 "placement, hints, a segment, DAMON or tmo",
		                 what);
	if (site->cell->tiers.accelerator_bytes || site->bytes[TIER_POOL])
		return xasprintf("%s supports only a fast and a slow tier; remove "
		                 "tiers.accelerator and tiers.pool",
		                 what);
	return NULL;
}

uint64_t mechanism_own_bytes(const struct mechanism_site *site, enum tier tier)
{
	return site->cell->tiers.of[tier].size.given
	               ? site->bytes[tier]
	               : (uint64_t)(UNSIZED_SHARE * (double)site->bytes[tier]);
}

/* Reclaim may still demote some of those in the fast tier. */
char *mechanism_why_not_as_bound(const struct mechanism_evidence *evidence,
                                 const struct mechanism_residency *seen, double slow_share)
{
	if (!(slow_share > 0) || fabs(seen->slow_share - slow_share) <= PLACEMENT_TOLERANCE ||
	    (seen->slow_share > slow_share && evidence->demotes))
		return NULL;
	if (isnan(seen->slow_share))
		return xasprintf("the placement could not be verified: %s", seen->why_unknown);
	return xasprintf(
		"%s of the store's pages were in the slow tier, but the store had placed %s there",
		units_percent(seen->slow_share).text, units_percent(slow_share).text);
}
