/* The supervisor's half of the store that acts on the pages of coming steps. */
#include "model/mechanism.h"
#include "model/metrics/formulas.h"
#include "model/workload.h"
#include "workloads/stores/hinted/parameters.h"

enum kind {
	KIND_NO,
	KIND_ADVISE,
	KIND_MOVE,
};

struct hint_options {
	int kind, after_use;
	struct hints_parameters parameters;
};

#define AT(field) offsetof(struct hint_options, field)

static const struct option_row keys[] = {
	{ "hints", OPTION_CHOICE, AT(kind), "no",
	  .help = "How the workload prepares the pages that its next steps need. advise calls "
	          "madvise(), and move also calls move_pages()",
	  .choices = "no, advise, move" },
	{ "hint_ahead", OPTION_DURATION, AT(parameters.ahead_ns), "50ms",
	  .help = "How far ahead pages are prepared. It is at least one step, and at most 1,024 "
	          "steps",
	  .min = 1, .max = 60 * NS_PER_S },
	{ "hint_after_use", OPTION_CHOICE, AT(after_use), "yes",
	  .help = "Whether to mark those pages cold, or move them back, after their step",
	  .choices = "no, yes" },
	{ "hint_threads", OPTION_COUNT, AT(parameters.threads), "auto",
	  .help = "The number of threads that give the hints. auto means one per 8 training "
	          "threads",
	  .min = 1, .max = 256, .allows_auto = true },
	{ 0 },
};

#define SCHEMA_OWNER struct hint_options
static const struct schema schema = SCHEMA(FIELD_OF("", parameters, hints_parameters_schema));
#undef SCHEMA_OWNER

static int complete(void *given, UNUSED const struct settings *settings, UNUSED struct error *err)
{
	struct hint_options *options = given;

	options->parameters.move = options->kind == KIND_MOVE;
	options->parameters.after_use = options->after_use;
	if (options->parameters.threads == OPTION_AUTO)
		options->parameters.threads = 0;
	return 0;
}

static unsigned int traits_of(const void *given)
{
	const struct hint_options *options = given;

	return options->parameters.move ? TRAIT_NEEDS_SLOW_TIER | TRAIT_MOVES_PAGES : 0;
}

static char *plan_cell(const void *given, const struct mechanism_site *site,
                       UNUSED struct mechanism_plan *plan)
{
	const struct hint_options *options = given;

	if (site->spec->huge_pages == HUGE_PAGES_UNSAID || site->spec->huge_pages == HUGE_PAGES_NO)
		return NULL;
	if (options->parameters.move)
		return xstrdup("move_pages does not report when it moves a whole huge page, so the "
		               "bytes moved could not be counted; set huge_pages = no");
	if (options->after_use)
		return xstrdup("MADV_COLD would split every huge page; set huge_pages = no, or "
		               "hint_after_use = no");
	return NULL;
}

static bool acted(const void *given, const struct mechanism_evidence *evidence)
{
	const struct hint_options *options = given;

	return doc_count(evidence->end, options->parameters.move ? "work.moved_up_bytes"
	                                                         : "work.hint_ahead_bytes");
}

static const struct feature feature = { "Hints", "the policy gives no hints", "work.hint_steps" };

static const struct metric own_metrics[] = {
	TALLY("hint_ahead_bytes", "Asked for ahead", UNIT_BYTES, NEITHER, "hint_ahead_bytes",
	      feature,
	      "Bytes of pages that the workload asked for ahead of the step that needed them"),
	TALLY("hint_release_bytes", "Released", UNIT_BYTES, NEITHER, "hint_cold_bytes", feature,
	      "Bytes of pages that the workload marked cold, or moved back, after using them"),
	SHARE("hint_on_time_share", "Steps hinted in time", HIGHER, "hint_steps_on_time",
	      "hint_steps", feature, true,
	      "The share of steps for which all hints had been given before the step began"),
	{ 0 },
};

static const struct timeline timeline = {
	.title = "Hints",
	.y_title = "bytes per second",
	.shape = TIMELINE_RATE,
	.lines = { { "hint_ahead_bytes", "requested in advance", 6 },
	           { "hint_release_bytes", "released", 7 } },
};

const struct mechanism hints_mechanism = {
	.name = "hints",
	.options = keys,
	.options_size = sizeof(struct hint_options),
	.schema = &schema,
	.check = complete,
	.traits = TRAIT_NEEDS_ROWS | TRAIT_WORKS_ON_PAGES,
	.traits_of = traits_of,
	.plan = plan_cell,
	.acted = acted,
	.metrics = own_metrics,
	.metrics_after = "accelerator_writeback_bytes",
	.timeline = &timeline,
};
