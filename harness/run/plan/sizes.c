#include "run/plan/sizes.h"

#include "sys/knob.h"

#define SWAP_SHARE_DEFAULT 2.5 /* past half full, the kernel starts to rewrite clean pages */
#define SWAP_MIN (16 * MIB)
/* Beyond the tables, for page tables, buffers and the worker itself. */
#define REFERENCE_SPARE_SHARE 0.05
#define REFERENCE_SPARE_BYTES (16 * MIB)

uint64_t plan_tier_bytes(const struct tier_request *asked, uint64_t available_bytes)
{
	uint64_t bytes =
		asked->size.given ? amount_of(&asked->size, available_bytes) : available_bytes;

	if (asked->size.share > 0)
		bytes = MIN(bytes - bytes % MIB, asked->max_bytes ?: UINT64_MAX);
	return bytes;
}

void plan_divide_tiers(const struct tiers_section *tiers, uint64_t *fast_bytes,
                       uint64_t *slow_bytes)
{
	uint64_t total = *fast_bytes + *slow_bytes;

	if (!tiers->ratio)
		return;
	*fast_bytes = MIN((uint64_t)round(tiers->fast_share * (double)total / MIB) * MIB, total);
	*slow_bytes = total - *fast_bytes;
}

uint64_t plan_reference_bytes(const struct workload_spec *spec)
{
	uint64_t bytes = workload_spec_memory_bytes(spec);

	return divide_up(bytes + (uint64_t)(REFERENCE_SPARE_SHARE * (double)bytes), MIB) * MIB +
	       REFERENCE_SPARE_BYTES;
}

void plan_size_reference(const struct plan *plan, struct plan_cell *cell)
{
	uint64_t needed = plan_reference_bytes(&cell->spec);

	cell->others_fast_bytes = MAX(cell->bytes[TIER_FAST], 1);
	if (needed <= plan_available_bytes(plan, TIER_FAST))
		cell->bytes[TIER_FAST] = MAX(cell->bytes[TIER_FAST], needed);
	else
		cell->skip_reason = xasprintf(
			"the tables and the worker need %s, but the fast nodes have %s available",
			units_bytes((double)needed).text,
			units_bytes((double)plan_available_bytes(plan, TIER_FAST)).text);
}

uint64_t plan_swap_bytes(const struct tiers_section *tiers, uint64_t workload_bytes)
{
	struct amount amount =
		tiers->swap.given ? tiers->swap : (struct amount){ .share = SWAP_SHARE_DEFAULT };
	uint64_t bytes = amount_of(&amount, workload_bytes);

	return bytes ? MAX(bytes, SWAP_MIN) : 0;
}

int plan_size_accelerator(struct plan *plan, struct error *err)
{
	uint64_t available =
		topology_available_bytes(&plan->machine->topology, plan_accelerator_nodes(plan));

	for_each(cell, plan->profile->cells, plan->profile->cell_count) {
		plan->accelerator_bytes =
			MAX(plan->accelerator_bytes, cell->tiers.accelerator_bytes);
		if (plan->accelerator_bytes <= available)
			continue;
		(void)fail_host(err,
		                "tiers.accelerator asks for %s, but its nodes have %s available",
		                units_bytes((double)plan->accelerator_bytes).text,
		                units_bytes((double)available).text);
		(void)with_remedy(err, "lower tiers.accelerator");
		return settings_blame(&cell->tier_settings, "accelerator", err);
	}
	return 0;
}

static double machine_scale_factor(const struct plan *plan)
{
	return strtod(machine_knob(plan->machine, knob_find("watermark_scale_factor")) ?: "0",
	              NULL);
}

/*
 * The factor at which a tier's watermarks are as far apart as on nodes of the tier's own size, or
 * as near to that as it goes. It is 0 if the kernel has no such knob.
 */
static double scale_factor_for(const struct plan *plan, enum tier tier, uint64_t bytes)
{
	double usual = machine_scale_factor(plan), node_bytes = 0;

	for_each_node(node, &plan->machine->topology)
		node_bytes += idset_has(plan->nodes.of[tier], node->id) ? (double)node->bytes : 0;
	return fmin(fmax(round(usual * (double)bytes / node_bytes), 1), usual);
}

void plan_scale_watermarks(struct plan *plan)
{
	double least = machine_scale_factor(plan);

	for_each(cell, plan->cells, plan->profile->cell_count)
		for_each_tier(tier)
			if (plan->holds[tier] && cell->bytes[tier] && !cell->skip_reason)
				least = fmin(least,
				             scale_factor_for(plan, tier, cell->bytes[tier]));
	plan->watermark_scale_factor = least < machine_scale_factor(plan) ? (uint64_t)least : 0;
}

/* Reclaim keeps a node between its watermarks, so a tier inside that gap has no real size. */
static int check_watermarks(const struct plan *plan, const struct cell *cell, enum tier tier,
                            uint64_t bytes, struct error *err)
{
	const char *asked = policy_knob_value(&cell->policy, "watermark_scale_factor");
	double factor = asked ? strtod(asked, NULL) : scale_factor_for(plan, tier, bytes), gap = 0;
	const struct label key = tier_key(tier, "");

	for_each_node(node, &plan->machine->topology)
		if (idset_has(plan->nodes.of[tier], node->id))
			gap += factor > 0 ? fmax((double)node->least_gap_bytes,
			                         zoneinfo_scaled_gap_bytes((double)node->bytes,
			                                                   factor))
			                  : (double)node->watermark_gap_bytes;
	if (!bytes || (double)bytes >= gap)
		return 0;
	(void)fail_host(err,
	                "tiers.%s is %s, which is too small for its nodes' watermarks: under the "
	                "policy %s, the min and high watermarks are %s apart",
	                key.text, units_bytes((double)bytes).text, cell->policy.name,
	                units_bytes(gap).text);
	(void)with_remedy(err, "make the tier several times that gap, or lower "
	                       "vm.watermark_scale_factor and vm.min_free_kbytes");
	return settings_blame(&cell->tier_settings, key.text, err);
}

static int check_tier(const struct plan *plan, const struct cell *cell, enum tier tier,
                      uint64_t bytes, struct error *err)
{
	const struct label key = tier_key(tier, "");
	uint64_t available = plan_available_bytes(plan, tier);

	if (bytes <= available)
		return plan->holds[tier] ? check_watermarks(plan, cell, tier, bytes, err) : 0;
	(void)fail_host(err, "tiers.%s asks for %s, but those nodes have %s available", key.text,
	                units_bytes((double)bytes).text, units_bytes((double)available).text);
	(void)with_remedy(err, "ask for less, or free some memory");
	return settings_blame(&cell->tier_settings, key.text, err);
}

int plan_size_tiers(const struct plan *plan, struct plan_cell *cell, const uint64_t *earlier_bytes,
                    struct error *err)
{
	const struct tiers_section *tiers = &cell->cell->tiers;

	for_each_tier(tier) {
		const struct tier_request *asked = &tiers->of[tier];
		bool is_absolute = asked->size.given && asked->size.share == 0 && !tiers->ratio;

		/* A resumed run keeps its first sizes, though what is free has changed. */
		if (earlier_bytes && !is_absolute)
			cell->bytes[tier] = earlier_bytes[tier];
		else
			cell->bytes[tier] =
				plan_tier_bytes(asked, plan_available_bytes(plan, tier));
	}
	plan_divide_tiers(tiers, &cell->bytes[TIER_FAST], &cell->bytes[TIER_SLOW]);
	if (tiers->ratio && cell->bytes[TIER_FAST] < FAST_TIER_BYTES_MIN) {
		(void)fail_input(
			err, "a ratio of %.60s leaves the fast tier %s, but it needs at least %s",
			tiers->ratio, units_bytes((double)cell->bytes[TIER_FAST]).text,
			units_bytes(FAST_TIER_BYTES_MIN).text);
		(void)with_remedy(err, "raise tiers.fast or tiers.slow");
		return settings_blame(&cell->cell->tier_settings, "ratio", err);
	}
	for_each_tier(tier)
		if (tiers->of[tier].size.given)
			TRY(check_tier(plan, cell->cell, tier, cell->bytes[tier], err));
	return 0;
}

static int fail_no_swap(const struct plan *plan, uint64_t bytes, uint64_t memory_bytes,
                        struct error *err)
{
	if (bytes > memory_bytes)
		(void)fail_host(
			err,
			"the workload (%s) is larger than its memory (%s), so it needs a swap file",
			units_bytes((double)bytes).text, units_bytes((double)memory_bytes).text);
	else
		(void)fail_host(err, "this run needs a swap file");
	if (!plan->machine->privileged)
		return with_remedy(err, "run as root with tiers.ssd set, or lower workload.size");
	(void)with_remedy(err, "name a folder on the drive under test with --set tiers.ssd=DIR");
	return as_input_error(err);
}

int plan_size_swap(struct plan *plan, const struct plan_cell *cell, struct error *err)
{
	const struct tiers_section *tiers = &cell->cell->tiers;
	bool can_swap = plan->ssd && plan->machine->privileged, is_needed;
	uint64_t memory_bytes = plan_cell_memory_bytes(cell);
	uint64_t bytes = workload_spec_memory_bytes(&cell->spec), swap_bytes;

	if (cell->cell->policy.traits & TRAIT_OWNS_MEMORY)
		return 0;
	/* A probe fits its node. One that pages out by itself does so only if it can. */
	if (cell->cell->type->is_probe) {
		if (can_swap && cell->spec.pageout_bytes)
			plan->swap_bytes = MAX(plan->swap_bytes,
			                       plan_swap_bytes(tiers, cell->spec.pageout_bytes));
		return 0;
	}
	/* A program of unknown size is taken to fill the tiers that are held for it. */
	if (!bytes && plan->holds[TIER_FAST])
		bytes = memory_bytes;
	swap_bytes = plan_swap_bytes(tiers, bytes);
	is_needed = swap_bytes &&
	            (bytes > memory_bytes || tiers->swap.given || cell->cell->type->needs_swap);

	if (cell->cell->type->is_cache && bytes > memory_bytes + swap_bytes) {
		(void)fail_input(
			err, "the workload (%s) is larger than its memory and swap together (%s)",
			units_bytes((double)bytes).text,
			units_bytes((double)(memory_bytes + swap_bytes)).text);
		return with_remedy(err, "lower workload.size, or raise tiers.swap");
	}
	if (is_needed && !(plan_has_drive(plan) && plan->machine->privileged))
		return fail_no_swap(plan, bytes, memory_bytes, err);
	if (is_needed || (can_swap && (plan->confined || tiers->ssd)))
		plan->swap_bytes = MAX(plan->swap_bytes, swap_bytes);
	return 0;
}
