#include "mechanisms/tmo.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/mechanism.h"
#include "model/metrics/formulas.h"
#include "model/summary/cell.h"
#include "sys/kfile.h"
#include "sys/machine.h"

/* A write to memory.reclaim blocks, and no guard is checked meanwhile. */
#define RECLAIM_SLICE_BYTES (4 * MIB)
#define RECLAIM_TIME_MAX_NS (50 * NS_PER_MS)

#define SWAPPINESS_MAX 200
#define NODE_RECLAIM_FILE NODE_FOLDER "%d/reclaim"

#define AT(field) offsetof(struct tmo_options, field)

static const struct option_row keys[] = {
	{ "tmo", OPTION_CHOICE, AT(on), "no",
	  .help = "Turns on proactive reclaim, as in Meta's Transparent Memory Offloading (TMO): "
	          "memory is reclaimed from the workload while its memory pressure is low",
	  .choices = "no, yes" },
	{ "tmo_interval", OPTION_DURATION, AT(interval_ns), "6s",
	  .help = "How often proactive reclaim decides how much to reclaim",
	  .min = 100 * NS_PER_MS },
	{ "tmo_reclaim_ratio", OPTION_REAL, AT(reclaim_ratio), "0.05%",
	  .help = "The share of the workload's memory that is reclaimed in each interval when "
	          "there is no memory pressure",
	  .max = 1 },
	{ "tmo_pressure", OPTION_REAL, AT(pressure), "0.1%",
	  .help = "The memory pressure (share of time stalled) at which proactive reclaim stops",
	  .min = 1e-6, .max = 1 },
	{ "tmo_from", OPTION_CHOICE, AT(source), "worker", .choices = "worker, fast-tier",
	  .help = "What to reclaim from. worker uses the memory.reclaim file of the workload's "
	          "cgroup. fast-tier uses each fast node's reclaim file (Linux 6.17 or later)" },
	{ "tmo_swappiness", OPTION_TEXT, AT(swappiness),
	  .help = "The swappiness for proactive reclaim only: 0 to 200 (Linux 6.11 or later), or "
	          "max (6.16 or later). Default: the machine's setting" },
	{ 0 },
};

static const char *const source_names[] = { [TMO_FROM_FAST_TIER] = "fast-tier" };
static const struct schema source_schema = SCHEMA_ENUM(source_names);

#define SCHEMA_OWNER struct tmo_options
static const struct schema schema =
	SCHEMA(FIELD(interval_ns), FIELD_OF("reclaim_ratio", reclaim_ratio, schema_real),
               FIELD_OF("pressure", pressure, schema_real),
               FIELD_OF("from", source, source_schema, .optional = true),
               FIELD(swappiness, .optional = true));
#undef SCHEMA_OWNER

struct tmo {
	uint64_t decided_ns; /* 0 before the first tick */
	double stall_us;     /* the cgroup's total then */
	uint64_t due_bytes, asked_bytes;
	int node; /* that was asked last */
};

static int check(void *given, const struct settings *settings, struct error *err)
{
	struct tmo_options *options = given;
	uint64_t value;

	if (!options->swappiness)
		return 0;
	if (text_equal_nocase(options->swappiness, "max")) {
		text_set(&options->swappiness, "max");
		return 0;
	}
	if (units_parse_count(options->swappiness, &value, err) == 0 && value <= SWAPPINESS_MAX) {
		text_set(&options->swappiness, "%" PRIu64, value);
		return 0;
	}
	(void)fail_input(err, "tmo_swappiness: cannot read '%.60s'", options->swappiness);
	(void)with_remedy(err, "use a whole number from 0 to %d, or max", SWAPPINESS_MAX);
	return settings_blame(settings, "tmo_swappiness", err);
}

static char *why_unavailable(const void *given, const struct mechanism_site *site)
{
	const struct tmo_options *options = given;
	const char *root = site->machine->root;
	const char *since = text_same(options->swappiness, "max") ? "6.16" : "6.11";

	if (options->source == TMO_FROM_FAST_TIER &&
	    !kfile_exists(root, NODE_RECLAIM_FILE, hwloc_bitmap_first(site->nodes[TIER_FAST])))
		return xstrdup("this kernel cannot reclaim from a single node (its nodes have no "
		               "reclaim file); use Linux 6.17 or later");
	if (options->swappiness && !machine_kernel_is_at_least(root, since))
		return xasprintf(
			"this kernel's memory.reclaim does not take swappiness=%s; use Linux "
			"%s or later",
			options->swappiness, since);
	if (!site->machine->privileged)
		return xstrdup("tmo needs a swap file, which needs root; use sudo or --lab");
	if (!site->machine->cgroup_memory)
		return xstrdup("tmo needs cgroup2's memory controller; boot with cgroup_no_v1=all");
	if (!site->machine->psi)
		return xstrdup("tmo needs pressure stall information (PSI); boot with psi=1");
	return site->has_drive ? NULL : xstrdup("tmo needs a drive; set tiers.ssd");
}

uint64_t tmo_reclaim_bytes(const struct tmo_options *options, double usage_bytes, double pressure)
{
	double bytes = usage_bytes * options->reclaim_ratio * (1 - pressure / options->pressure);

	/* A reading that is missing asks for nothing. */
	return bytes > 0 && pressure >= 0 ? (uint64_t)bytes : 0;
}

static int decide(struct tmo *tmo, const struct tmo_options *options, const char *cgroup,
                  uint64_t now_ns, struct error *err)
{
	/* The first total is that of the line "some". */
	double stall_us = kfile_field("", "total=", "%s/memory.pressure", cgroup);
	double usage_bytes = kfile_number("", "%s/memory.current", cgroup);
	double pressure = (stall_us - tmo->stall_us) * 1e3 / (double)(now_ns - tmo->decided_ns);

	if (isnan(stall_us + usage_bytes))
		return fail_host(err, "tmo cannot read the pressure and memory of %s", cgroup);
	if (tmo->decided_ns)
		tmo->due_bytes = tmo_reclaim_bytes(options, usage_bytes, pressure);
	tmo->stall_us = stall_us;
	tmo->decided_ns = now_ns;
	return 0;
}

/* The fast nodes take turns. */
static int ask_kernel(struct tmo *tmo, const struct tmo_options *options,
                      const struct mechanism_target *target, uint64_t bytes, struct error *err)
{
	auto_free char *request = xasprintf("%" PRIu64, bytes);
	auto_free char *path = NULL;

	if (options->source == TMO_FROM_FAST_TIER) {
		tmo->node = idset_next_in_ring(target->nodes[TIER_FAST], tmo->node);
		path = xasprintf(NODE_RECLAIM_FILE, tmo->node);
	} else {
		path = xasprintf("%s/memory.reclaim", target->cgroup);
	}
	if (options->swappiness)
		text_append(&request, " ", "swappiness=%s", options->swappiness);
	return kfile_write(path, request, err);
}

static int tick(void *state, const void *given, const struct mechanism_target *target,
                struct error *err)
{
	const struct tmo_options *options = given;
	uint64_t now_ns = clock_now_ns();
	struct tmo *tmo = state;

	if (!tmo->decided_ns || now_ns - tmo->decided_ns >= options->interval_ns)
		TRY(decide(tmo, options, target->cgroup, now_ns, err));
	while (tmo->due_bytes >= page_size() && clock_now_ns() - now_ns < RECLAIM_TIME_MAX_NS) {
		uint64_t bytes = MIN(tmo->due_bytes, RECLAIM_SLICE_BYTES);
		int result = ask_kernel(tmo, options, target, bytes, err);

		/* EAGAIN: the kernel found less than that to take. EBUSY: it is reclaiming there.
		 */
		if (result < 0 && result != -EAGAIN && result != -EBUSY)
			return with_remedy(err, "tmo needs Linux 5.19 or later");
		tmo->asked_bytes += bytes;
		tmo->due_bytes = result < 0 ? 0 : tmo->due_bytes - bytes;
	}
	return 0;
}

static void read_totals(const void *state, UNUSED const struct mechanism_target *target,
                        json_t *control)
{
	const struct tmo *tmo = state;

	doc_set_count(control, "reclaim_asked_bytes", tmo->asked_bytes);
}

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	return evidence_growth(evidence, "control.reclaim_asked_bytes") > 0;
}

static const struct metric own_metrics[] = {
	{ "proactive_reclaim_bytes", "Reclaim asked for", UNIT_BYTES, NEITHER, formula_change,
	  "control.reclaim_asked_bytes", .timed = true,
	  .help = "Bytes that proactive reclaim asked the kernel to take from the workload. The "
	          "kernel may have taken less" },
	{ 0 },
};

static const struct timeline timeline = {
	.title = "TMO's decisions",
	.y_title = "bytes per second",
	.shape = TIMELINE_RATE,
	.lines = { { "proactive_reclaim_bytes", "reclaim requested", 6 } },
};

/* A reader would otherwise take the result for that of TMO as it was published. */
static char *note(const struct summary_cell *cell, UNUSED const struct summary_cell *group,
                  UNUSED size_t group_count)
{
	struct tmo_options used;

	schema_read(&schema, json_object_get(cell->facts.controllers, "tmo"), &used);
	if (used.interval_ns == 6 * NS_PER_S &&
	    fabs(used.reclaim_ratio - 0.0005) + fabs(used.pressure - 0.001) < 1e-12)
		return NULL;
	return xasprintf("%s reclaims up to %g%% every %s while memory pressure is under %g%%. The "
	                 "published TMO settings are 0.05%% every 6 s under 0.1%%.",
	                 cell->facts.policy ?: "", 100 * used.reclaim_ratio,
	                 units_duration((double)used.interval_ns).text, 100 * used.pressure);
}

const struct mechanism tmo_mechanism = {
	.name = "tmo",
	.options = keys,
	.options_size = sizeof(struct tmo_options),
	.schema = &schema,
	.check = check,
	.traits = TRAIT_NEEDS_TIERS | TRAIT_CHANGES_SYSTEM | TRAIT_WORKS_ON_PAGES |
	          TRAIT_EVICTS_PAGES,
	.why_unavailable = why_unavailable,
	.state_size = sizeof(struct tmo),
	.tick = tick,
	.read = read_totals,
	.zero_if_off = "reclaim_asked_bytes",
	.acted = acted,
	.metrics = own_metrics,
	.metrics_after = "cgroup_write_bytes",
	.timeline = &timeline,
	.note = note,
};
