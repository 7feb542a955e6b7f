/* The supervisor's half of the managed store: whether a cell can have one, and what it showed. */
#include "model/metrics/formulas.h"
#include "model/profile/profile.h"
#include "workloads/stores/managed/layout.h"

/* After a warm-up of this many, its writes on meltdown are within a tenth of their last level. */
#define LEARNING_LOOKUPS_A_SLOT 2

struct managed_options {
	int on;
	uint64_t segment_bytes;
};

#define AT(field) offsetof(struct managed_options, field)

static const struct option_row keys[] = {
	{ "managed", OPTION_CHOICE, AT(on), "no",
	  .help = "Turns on the managed store, in which the workload itself places each row in the "
	          "fast tier, the slow tier or a log file on the SSD",
	  .choices = "no, yes" },
	{ "managed_segment", OPTION_BYTES, AT(segment_bytes), "128KiB",
	  .help = "The size of each write to the managed store's log", .min = 128 * KIB,
	  .max = 64 * MIB },
	{ 0 },
};

#define SCHEMA_OWNER struct managed_options
static const struct schema schema = SCHEMA(FIELD(segment_bytes));
#undef SCHEMA_OWNER

static char *plan_cell(const void *options, const struct mechanism_site *site,
                       struct mechanism_plan *plan)
{
	char *objection = mechanism_why_not_own_memory(site, "a managed store");
	struct managed_layout layout;
	struct managed_needs needs;

	if (objection)
		return objection;
	if (!site->spec->bytes)
		return NULL; /* doctor asks of no workload in particular */

	needs = managed_needs_of(site->spec,
	                         ((const struct managed_options *)options)->segment_bytes);
	managed_needs_give(&needs, mechanism_own_bytes(site, TIER_FAST),
	                   mechanism_own_bytes(site, TIER_SLOW));
	objection = managed_lay_out(&needs, &layout);
	if (objection)
		return objection;
	if (layout.segments && !site->has_drive)
		return xstrdup("the rows do not all fit in memory, so the store needs a drive; set "
		               "tiers.ssd to a folder on the drive");

	plan->store = schema_write(&managed_layout_schema, &layout);
	plan->resident_bytes = managed_slots(&layout) * layout.row_bytes;
	plan->file_bytes = managed_log_bytes(&layout);
	plan->fills_file = plan->file_bytes;
	words_add(&plan->remarks, "the store keeps %s of the rows in memory, and has a log of %s",
	          units_percent(fmin((double)managed_slots(&layout) / (double)layout.rows, 1)).text,
	          units_bytes((double)plan->file_bytes).text);
	return NULL;
}

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	return doc_count(evidence->end, "work.store_misses") ||
	       doc_count(evidence->end, "work.copied_up_bytes");
}

static char *why_misplaced(const struct mechanism_evidence *evidence,
                           const struct mechanism_residency *seen)
{
	struct managed_layout layout;

	schema_read(&managed_layout_schema, evidence->store, &layout);
	return mechanism_why_not_as_bound(evidence, seen,
	                                  (double)layout.slow_slots /
	                                          (double)(layout.fast_slots + layout.slow_slots));
}

/* In early records the store began with clean rows and a half-empty log, and so wrote less. */
static const char *why_young(const json_t *work)
{
	if (doc_count(work, "store_misses") >= doc_count(work, "store_slots") &&
	    doc_count(work, "store_write_bytes") >= doc_count(work, "store_log_bytes"))
		return NULL;
	return "no steady state: the store had not yet replaced its cached rows or filled its log "
	       "once, so its writes are understated; use a longer warm-up";
}

static const char *why_unsettled(const struct mechanism_evidence *evidence)
{
	const json_t *work = doc_get(evidence->begin, "work");
	bool writes = doc_number(evidence->end, "work.app_write_bytes") >
	              doc_number(work, "app_write_bytes");
	struct managed_layout layout;

	schema_read(&managed_layout_schema, evidence->store, &layout);
	if (!layout.segments || !writes)
		return NULL;
	if (!doc_get(work, "store_starts_aged"))
		return why_young(work);
	if (doc_count(work, "lookups") >= LEARNING_LOOKUPS_A_SLOT * doc_count(work, "store_slots"))
		return NULL;
	return "no steady state: the store had seen too few lookups to know which rows are hot; "
	       "warm up for at least two lookups per row that fits in memory";
}

static const struct feature feature = { "The managed store", "the policy has no managed store",
	                                "work.store_slots" };

static const struct metric own_metrics[] = {
	SHARE("store_fast_share", "Found in fast", HIGHER, "store_fast_hits", "store_lookups",
	      feature, false,
	      "The share of lookups that the managed store served from the fast tier"),
	SHARE("store_miss_share", "Found in the log", LOWER, "store_misses", "store_lookups",
	      feature, false,
	      "The share of lookups for which the managed store had to read the row from its log "
	      "on the SSD"),
	TALLY("store_write_bytes", "Log writes", UNIT_BYTES, LOWER, "store_write_bytes", feature,
	      "Bytes that the managed store wrote to its log. They are part of ssd_write_bytes"),
	TALLY("store_cleaned_bytes", "Of which cleaning", UNIT_BYTES, LOWER, "store_cleaned_bytes",
	      feature,
	      "Bytes of live rows that the managed store wrote again while cleaning "
	      "(garbage-collecting) its log"),
	TALLY("store_read_bytes", "Log reads", UNIT_BYTES, LOWER, "store_read_bytes", feature,
	      "Bytes that the managed store read from its log, in whole blocks, to fetch rows and "
	      "to clean the log. They are part of ssd_refill_bytes"),
	SHARE("store_wait_share", "Held up by the log", LOWER, "store_wait_ns", "run_ns", feature,
	      true,
	      "The share of the window that the managed store's threads spent submitting I/O to "
	      "its log, or waiting for that I/O"),
	{ 0 },
};

static const struct timeline timeline = {
	.title = "The managed store's log",
	.y_title = "bytes per second",
	.shape = TIMELINE_RATE,
	.lines = { { "store_write_bytes", "written", 3 },
	           { "store_read_bytes", "read", 5 },
	           { "store_cleaned_bytes", "cleaning", 6 } },
};

const struct mechanism managed_mechanism = {
	.name = "managed",
	.options = keys,
	.options_size = sizeof(struct managed_options),
	.schema = &schema,
	.traits = TRAIT_NEEDS_ROWS | TRAIT_NEEDS_TIERS | TRAIT_OWNS_MEMORY,
	.file_ratio = 2,
	.plan = plan_cell,
	.acted = acted,
	.why_misplaced = why_misplaced,
	.why_unsettled = why_unsettled,
	.metrics = own_metrics,
	.metrics_after = "accelerator_writeback_bytes",
	.timeline = &timeline,
};
