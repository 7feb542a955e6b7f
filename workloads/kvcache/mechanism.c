/* The supervisor's half of a KV cache with tiers of its own: whether a cell can have one. */
#include "base/units.h"
#include "model/profile/profile.h"
#include "workloads/kvcache/layout.h"
#include "workloads/kvcache/metrics.h"

#define DIRECT_IO_BYTES (4 * KIB)

struct kv_tiers_options {
	enum kv_rule rule;
};

static const struct option_row keys[] = {
	{ "kv_tiers", OPTION_CHOICE, offsetof(struct kv_tiers_options, rule), "no",
	  .choices = KV_RULE_CHOICES,
	  .help = "Makes a KV cache move its own blocks between the tiers and a file on the SSD. "
	          "write-through writes a block when it is created, write-back when it leaves "
	          "memory, and write-reused when it leaves memory and has been reused" },
	{ 0 },
};

#define SCHEMA_OWNER struct kv_tiers_options
static const struct schema schema = SCHEMA(FIELD_OF("rule", rule, kv_rule_schema));
#undef SCHEMA_OWNER

static char *plan_cell(const void *options, const struct mechanism_site *site,
                       struct mechanism_plan *plan)
{
	const uint64_t block_bytes = (uint64_t)site->spec->step.lookup_bytes;
	struct kv_layout layout = { ((const struct kv_tiers_options *)options)->rule };
	char *objection =
		mechanism_why_not_own_memory(site, "a KV cache that manages its own tiers");

	/* doctor asks of no workload in particular. */
	if (objection || !site->spec->type)
		return objection;
	if (!text_equal(site->spec->type, "kvcache"))
		return xasprintf("this policy is for a KV cache, not for the %s workload; use type "
		                 "= kvcache",
		                 site->spec->type);
	objection = kv_layout_tiers(&layout, site->spec->bytes / block_bytes, block_bytes,
	                            site->spec->threads, mechanism_own_bytes(site, TIER_FAST),
	                            mechanism_own_bytes(site, TIER_SLOW));
	if (objection)
		return objection;
	if (layout.drive_blocks && !site->has_drive)
		return xasprintf(
			"the cache (%s) is larger than its memory tiers, so it needs a drive; set "
			"tiers.ssd to a folder on the drive, or lower workload.size",
			units_bytes((double)site->spec->bytes).text);
	if (layout.drive_blocks && block_bytes % DIRECT_IO_BYTES)
		return xstrdup("blocks that go to the drive must be a multiple of 4 KiB; change "
		               "workload.block_size");

	plan->store = schema_write(&kv_layout_schema, &layout);
	plan->resident_bytes = (layout.fast_blocks + layout.slow_blocks) * block_bytes;
	plan->file_bytes = layout.drive_blocks ? site->spec->bytes : 0;
	words_add(
		&plan->remarks,
		"the cache has %s blocks in the fast tier, %s in the slow tier and %s on the drive",
		units_count((double)layout.fast_blocks).text,
		units_count((double)layout.slow_blocks).text,
		units_count((double)layout.drive_blocks).text);
	return NULL;
}

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	return doc_count(evidence->end, "work.store_write_bytes") ||
	       doc_count(evidence->end, "work.copied_down_bytes");
}

static char *why_misplaced(const struct mechanism_evidence *evidence,
                           const struct mechanism_residency *seen)
{
	struct kv_layout layout;
	double slow;

	schema_read(&kv_layout_schema, evidence->store, &layout);
	slow = (double)kv_layout_slots(&layout, KV_SLOW);
	return mechanism_why_not_as_bound(
		evidence, seen, slow / (slow + (double)kv_layout_slots(&layout, KV_FAST)));
}

const struct mechanism kv_tiers_mechanism = {
	.name = "kv_tiers",
	.options = keys,
	.options_size = sizeof(struct kv_tiers_options),
	.schema = &schema,
	.traits = TRAIT_NEEDS_TIERS | TRAIT_OWNS_MEMORY,
	.file_ratio = 1,
	.plan = plan_cell,
	.acted = acted,
	.why_misplaced = why_misplaced,
	.metrics = kv_metrics,
};
