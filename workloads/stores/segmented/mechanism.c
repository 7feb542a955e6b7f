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
	  .help = "Keep rows in a locked, write-protected store in the slow tier",
	  .choices = "no, yes" },
	{ "segment_share", OPTION_REAL, AT(parameters.share), "80%",
	  .help = "Its share of that tier; the rest is the kernel's", .min = 0.01, .max = 0.99 },
	{ "segment_batch", OPTION_REAL, AT(parameters.batch), "2%",
	  .help = "Its updated rows wait outside it until they are this share of it", .max = 1 },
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
	  .help = "Rows in the locked store", .needs = &feature },
	TALLY("segment_flushes", "Batches of updates", UNIT_COUNT, NEITHER, "segment_flushes",
	      feature, "How often it was unprotected and written"),
	TALLY("segment_write_bytes", "Written to it", UNIT_BYTES, LOWER, "copied_down_bytes",
	      feature, "Rows that those wrote; part of demote_bytes"),
	{ 0 },
};

static const struct timeline timeline = {
	.title = "The segment's batches",
	.y_title = "bytes a second",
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
