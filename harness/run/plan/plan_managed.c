/* Whether a cell can have a managed store, and how large each part of it is. */
#include "run/plan/plan.h"

#define DEPTH_DEFAULT 2 /* double buffering */
/* Of a tier that was given no size: nothing holds the rest of the host back. */
#define UNSIZED_SHARE 0.9

static uint64_t usable_bytes(const struct plan_cell *cell, enum tier tier)
{
	return cell->cell->tiers.of[tier].size.given
	               ? cell->bytes[tier]
	               : (uint64_t)(UNSIZED_SHARE * (double)cell->bytes[tier]);
}

static struct managed_needs needs_of(const struct plan_cell *cell)
{
	const struct workload_step step = cell->cell->type->describe_step(cell->spec);
	uint64_t input_bytes = doc_count(cell->spec, "buffer_bytes"),
		 slow_bytes = usable_bytes(cell, TIER_SLOW);
	uint64_t slow_input_bytes =
		doc_flag(cell->spec, "needs_slow_tier") ? MIN(input_bytes, slow_bytes) : 0;

	return (struct managed_needs){
		.rows = doc_count(cell->spec, "bytes") / (uint64_t)step.lookup_bytes,
		.row_bytes = (uint64_t)step.lookup_bytes,
		.step_lookups = (uint64_t)step.lookups,
		.access_sample = doc_count(cell->spec, "access_sample"),
		.threads = doc_count(cell->spec, "threads"),
		.ahead = (doc_count(cell->spec, "input.depth") ?: DEPTH_DEFAULT) - 1,
		.fast_bytes = usable_bytes(cell, TIER_FAST),
		.slow_bytes = slow_bytes - slow_input_bytes,
		.other_bytes = (uint64_t)step.scratch_bytes + input_bytes - slow_input_bytes,
		.segment_bytes = cell->cell->policy.managed.segment_bytes,
	};
}

char *plan_managed(const struct plan *plan, struct plan_cell *cell)
{
	const struct policy *policy = &cell->cell->policy;
	struct managed_needs needs;
	char *objection;

	if (policy->placement != PLACEMENT_FIRST_TOUCH || policy->hints.kind != HINTS_NO ||
	    policy->segment.on || policy->damon.on || policy->tmo.on)
		return xstrdup("a managed store places every row itself; use it without a "
		               "placement, hints, a segment, DAMON or tmo");
	if (cell->cell->tiers.accelerator_bytes || cell->bytes[TIER_POOL])
		return xstrdup("a managed store has only a fast and a slow tier; use it without "
		               "tiers.accelerator and tiers.pool");
	if (!doc_count(cell->spec, "bytes"))
		return NULL; /* doctor asks of no workload in particular */
	needs = needs_of(cell);
	objection = managed_lay_out(&needs, &cell->managed);
	if (!objection && cell->managed.segments && !plan->ssd && !*plan->machine->root)
		return xstrdup("the rows do not all fit in memory, so the store needs a drive; set "
		               "tiers.ssd to a folder on it");
	return objection;
}
