/* The supervisor's half of the store that keeps rows in a locked part of the slow tier. */
#include "model/mechanism.h"
#include "model/metrics/formulas.h"
#include "workloads/stores/segmented/parameters.h"

struct segment_options {
	int on;
	struct segment_parameters parameters;
};

#define AT(field) offsetof(struct segment_options, field)

static const struct option_row keys[] = {
	{ "segment", OPTION_CHOICE, AT(on), "no",
	  .help = "Keeps cold rows in a segment: a locked, write-protected area of the slow tier",
	  .choices = "no, yes" },
	{ "segment_share", OPTION_REAL, AT(parameters.share), "80%",
	  .help = "The share of the slow tier that the segment takes. The kernel manages the rest",
	  .min = 0.01, .max = 0.99 },
	{ "segment_batch", OPTION_REAL, AT(parameters.batch), "2%",
	  .help = "Updated rows are kept outside the segment until they add up to this share of "
	          "it, and are then written back together",
	  .max = 1 },
	{ 0 },
};

#define SCHEMA_OWNER struct segment_options
static const struct schema schema = SCHEMA(FIELD_OF("", parameters, segment_parameters_schema));
#undef SCHEMA_OWNER

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	return doc_count(evidence->end, "work.segment_bytes");
}

static const struct feature feature = { "The segment", "the policy has no segment",
	                                "work.segment_bytes" };

static const struct metric own_metrics[] = {
	{ "segment_bytes", "Locked", UNIT_BYTES, NEITHER, formula_level, "work.segment_bytes",
	  .help = "Bytes of rows in the segment, the locked and write-protected area of the slow "
	          "tier",
	  .needs = &feature },
	TALLY("segment_flushes", "Batches of updates", UNIT_COUNT, NEITHER, "segment_flushes",
	      feature,
	      "The number of times that the segment was unprotected to write a batch of updated "
	      "rows"),
	TALLY("segment_write_bytes", "Written to it", UNIT_BYTES, LOWER, "copied_down_bytes",
	      feature,
	      "Bytes of updated rows written back to the segment. They are part of demote_bytes"),
	{ 0 },
};

static const struct timeline timeline = {
	.title = "The segment's batches",
	.y_title = "bytes per second",
	.shape = TIMELINE_RATE,
	.lines = { { "segment_write_bytes", "written", 6 } },
};

const struct mechanism segment_mechanism = {
	.name = "segment",
	.options = keys,
	.options_size = sizeof(struct segment_options),
	.schema = &schema,
	.traits = TRAIT_NEEDS_ROWS | TRAIT_NEEDS_SLOW_TIER | TRAIT_WORKS_ON_PAGES |
	          TRAIT_MOVES_PAGES | TRAIT_PINS_PAGES,
	.acted = acted,
	.metrics = own_metrics,
	.metrics_after = "accelerator_writeback_bytes",
	.timeline = &timeline,
};
