/* DAMON, the kernel's data access monitor, moves the worker's cold pages down and hot ones up. */
#include "mechanisms/damon_sysfs.h"
#include "model/metrics/formulas.h"
#include "model/profile/profile.h"
#include "sys/machine.h"
#include "sys/process/cgroup.h"

struct damon_options {
	int on;
	struct damon_tuning tuning;
};

#define AT(field) offsetof(struct damon_options, field)

static const struct option_row keys[] = {
	{ "damon", OPTION_CHOICE, AT(on), "no",
	  .help = "Turns on DAMON, the kernel's Data Access Monitor, to demote the workload's cold "
	          "pages and promote its hot ones",
	  .choices = "no, yes" },
	{ "damon_interval", OPTION_DURATION, AT(tuning.interval_ns), "500ms",
	  .help = "How often DAMON decides what to move. Each decision is based on 20 samples",
	  .min = 20 * NS_PER_MS, .max = 600 * NS_PER_S },
	{ "damon_cold_age", OPTION_DURATION, AT(tuning.cold_age_ns), "2s",
	  .help = "DAMON treats a region as cold once it has seen no access to it for this long",
	  .max = 86400 * NS_PER_S },
	{ "damon_cpu", OPTION_REAL, AT(tuning.cpu_share), "10%",
	  .help = "The share of one core that DAMON may spend on moving pages from each node",
	  .min = 1e-3, .max = 1 },
	{ "damon_free", OPTION_REAL, AT(tuning.free_share),
	  .help = "The share of the fast tier to keep free. The kernel tunes DAMON's quotas to "
	          "reach it. Default: fixed quotas",
	  .min = 1e-3, .max = 0.5 },
	{ 0 },
};

#define SCHEMA_OWNER struct damon_options
static const struct schema schema =
	SCHEMA(FIELD_AS("interval_ns", tuning.interval_ns),
               FIELD_AS("cold_age_ns", tuning.cold_age_ns), FIELD_AS("cpu", tuning.cpu_share),
               FIELD_AS("free", tuning.free_share, WHEN(tuning.has_goal)));
#undef SCHEMA_OWNER

struct damon {
	struct damon_request request;
	bool is_running;
	uint64_t up_bytes, down_bytes;
	uint64_t reported_ns; /* when the kernel was last told how near the goal is */
};

static int check(void *given, UNUSED const struct settings *settings, UNUSED struct error *err)
{
	struct damon_tuning *tuning = &((struct damon_options *)given)->tuning;

	tuning->has_goal = tuning->free_share > 0;
	return 0;
}

static char *why_unavailable(UNUSED const void *options, const struct mechanism_site *site)
{
	enum damon_state state = damon_probe(site->machine->root);

	if (state == DAMON_ABSENT)
		return xstrdup("this kernel's DAMON cannot migrate; use Linux 6.11 or later, with "
		               "CONFIG_DAMON_PADDR and CONFIG_DAMON_SYSFS");
	if (state == DAMON_TAKEN)
		return xstrdup("another program has set DAMON up; stop it, and write 0 "
		               "to " DAMON_COUNT_FILE);
	if (!site->machine->privileged)
		return xstrdup("DAMON needs root; use sudo or --lab");
	if (!site->machine->cgroup_memory || !cgroup_offers(site->machine->root, "cpuset"))
		return xstrdup("damon needs cgroup2's memory and cpuset controllers; boot with "
		               "cgroup_no_v1=all");
	return NULL;
}

static char *plan_cell(UNUSED const void *options, const struct mechanism_site *site,
                       struct mechanism_plan *plan)
{
	if ((site->cell->policy.traits & TRAIT_PINS_PAGES) || site->spec->needs_slow_tier ||
	    site->cell->type->is_probe)
		return xstrdup("DAMON moves pages even if they are bound or locked; do not combine "
		               "it with the policy segmented, with input that is read straight "
		               "into the slow tier, or with a probe");
	words_add(&plan->changes, "starts two DAMON threads");
	return NULL;
}

static int start(void *state, const void *given, const struct mechanism_target *target,
                 struct error *err)
{
	const struct damon_options *options = given;
	struct damon *damon = state;

	damon->request =
		(struct damon_request){ target->nodes[TIER_FAST], target->nodes[TIER_SLOW],
		                        target->bytes[TIER_FAST], target->cgroup, options->tuning };
	TRY(damon_start(&damon->request, target->journal, err));
	damon->is_running = true;
	return 0;
}

static int tick(void *state, UNUSED const void *options,
                UNUSED const struct mechanism_target *target, struct error *err)
{
	struct damon *damon = state;
	const struct damon_tuning *tuning = &damon->request.tuning;

	if (!tuning->has_goal || clock_now_ns() - damon->reported_ns < tuning->interval_ns)
		return 0;
	damon->reported_ns = clock_now_ns();
	return damon_report_free_memory(&damon->request, err);
}

static int refresh(void *state, struct error *err)
{
	struct damon *damon = state;

	return damon_read(&damon->request, &damon->up_bytes, &damon->down_bytes, err);
}

static void read_totals(const void *state, UNUSED const struct mechanism_target *target,
                        json_t *control)
{
	const struct damon *damon = state;

	doc_set_count(control, "damon", 1);
	doc_set_count(control, "damon_down_bytes", damon->down_bytes);
	doc_set_count(control, "damon_up_bytes", damon->up_bytes);
}

static void stop(void *state)
{
	struct error left_to_the_journal;
	struct damon *damon = state;

	if (damon->is_running)
		damon_remove(&left_to_the_journal);
}

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	double down_bytes = evidence_growth(evidence, "control.damon_down_bytes");
	double up_bytes = evidence_growth(evidence, "control.damon_up_bytes");

	return down_bytes + up_bytes > 0;
}

static const struct feature feature = { "DAMON", "the policy does not use DAMON", "control.damon" };

static const struct metric own_metrics[] = {
	{ "damon_demote_bytes", "Cold pages moved down", UNIT_BYTES, LOWER, formula_change,
	  "control.damon_down_bytes",
	  .help = "Bytes that DAMON demoted, from its sz_applied counter. They are part of "
	          "demote_bytes",
	  .needs = &feature },
	{ "damon_promote_bytes", "Hot pages moved up", UNIT_BYTES, LOWER, formula_change,
	  "control.damon_up_bytes",
	  .help = "Bytes that DAMON promoted, from its sz_applied counter. They are part of "
	          "promote_bytes",
	  .needs = &feature },
	{ 0 },
};

static const struct timeline timeline = {
	.title = "DAMON's moves",
	.y_title = "bytes per second",
	.shape = TIMELINE_RATE,
	.lines = { { "damon_demote_bytes", "cold pages demoted", 1 },
	           { "damon_promote_bytes", "hot pages promoted", 2 } },
};

const struct mechanism damon_mechanism = {
	.name = "damon",
	.options = keys,
	.options_size = sizeof(struct damon_options),
	.schema = &schema,
	.check = check,
	.traits = TRAIT_NEEDS_SLOW_TIER | TRAIT_CHANGES_SYSTEM | TRAIT_WORKS_ON_PAGES |
	          TRAIT_MOVES_PAGES,
	.why_unavailable = why_unavailable,
	.plan = plan_cell,
	.state_size = sizeof(struct damon),
	.start = start,
	.tick = tick,
	.refresh = refresh,
	.read = read_totals,
	.stop = stop,
	.undoer = &damon_undoer,
	.acted = acted,
	.metrics = own_metrics,
	.metrics_after = "slow_bytes_for_rating",
	.demoted_bytes = "control.damon_down_bytes",
	.promoted_bytes = "control.damon_up_bytes",
	.timeline = &timeline,
};
