#include "mechanisms/throttle.h"

#include "model/mechanism.h"
#include "model/metrics/formulas.h"
#include "model/summary/cell.h"
#include "model/workload.h"
#include "sys/devices/drive.h"
#include "sys/machine.h"

/*
 * Reclaim writes in bursts, so the load is smoothed. The speed's logarithm integrates the load's.
 * Where load follows speed, that is a second-order loop, and these two damp it by 0.7.
 */
#define SMOOTHING_S 1.0
#define GAIN_PER_S 0.5
#define ERROR_MAX 1.0

#define AT(field) offsetof(struct throttle_options, field)

static const struct option_row keys[] = {
	{ "throttle", OPTION_CHOICE, AT(on), "no",
	  .help = "Turns on the throttle, which pauses the workload between steps while the drive "
	          "is overloaded",
	  .choices = "no, yes" },
	{ "throttle_queue", OPTION_REAL, AT(queue), "4",
	  .help = "The throttle aims to keep the drive's mean number of queued writes below this",
	  .min = 1e-3 },
	{ "throttle_write_rate", OPTION_BYTE_RATE, AT(write_bytes_per_s),
	  .help = "The throttle aims to keep the drive's write rate below this. Default: 0, for no "
	          "limit" },
	{ "throttle_max", OPTION_REAL, AT(pause_max), "50%",
	  .help = "The largest share of the time for which the throttle may pause the workload",
	  .max = 0.99 },
	{ 0 },
};

#define SCHEMA_OWNER struct throttle_options
static const struct schema schema =
	SCHEMA(FIELD_OF("queue", queue, schema_real), FIELD(write_bytes_per_s),
               FIELD_OF("max", pause_max, schema_real));
#undef SCHEMA_OWNER

/* As of the last tick. */
struct throttle_state {
	uint64_t time_ns; /* 0 before the first */
	struct block_counts block;
	struct throttle throttle;
};

static char *why_unavailable(UNUSED const void *options, const struct mechanism_site *site)
{
	if (!site->machine->privileged)
		return xstrdup("throttling needs a swap file, which needs root; use sudo or --lab");
	return site->has_drive ? NULL : xstrdup("throttling needs a drive; set tiers.ssd");
}

struct throttle throttle_next(struct throttle last, const struct throttle_options *options,
                              double write_queue, double write_bytes_per_s, double seconds)
{
	double load = fmax(write_queue / options->queue,
	                   options->write_bytes_per_s
	                           ? write_bytes_per_s / (double)options->write_bytes_per_s
	                           : 0);
	double error, speed;

	seconds = fmin(seconds, SMOOTHING_S);
	load = last.load + (load - last.load) * (1 - exp(-seconds / SMOOTHING_S));
	error = fmax(-ERROR_MAX, fmin(log(load), ERROR_MAX));
	speed = (1 - last.pause_share) * exp(-GAIN_PER_S * seconds * error);
	return (struct throttle){ load, fmax(0, fmin(1 - speed, options->pause_max)) };
}

static int tick(void *state, const void *options, const struct mechanism_target *target,
                struct error *err)
{
	struct throttle_state *last = state;
	uint64_t now_ns = clock_now_ns();
	double seconds = (double)(now_ns - last->time_ns) / 1e9;
	struct block_counts block;

	TRY(storage_read_counts("", target->storage, &block, err));
	if (last->time_ns && seconds > 0) {
		/* By Little's law, the time that writes are queued each second is the mean queue.
		 */
		double queue = (uint32_t)(block.write_ms - last->block.write_ms) / 1e3 / seconds;
		double rate = (double)(block.write_bytes - last->block.write_bytes) / seconds;

		last->throttle = throttle_next(last->throttle, options, queue, rate, seconds);
	}
	target->progress->pause_share = last->throttle.pause_share;
	last->block = block;
	last->time_ns = now_ns;
	return 0;
}

static void read_totals(UNUSED const void *state, const struct mechanism_target *target,
                        json_t *control)
{
	doc_set_count(control, "paused_ns", target->progress->paused_ns);
}

static bool acted(UNUSED const void *options, const struct mechanism_evidence *evidence)
{
	return evidence_growth(evidence, "control.paused_ns") > 0;
}

static double rested_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* Samples have no run time, and need none: the worker is not paused between them. */
	return evaluation_change(e, "control.paused_ns") /
	       evaluation_change(e, doc_get(e->end, "work.run_ns") ? "work.run_ns" : "time_ns");
}

static const struct metric own_metrics[] = {
	{ "throttle_share", "Time rested", UNIT_FRACTION, NEITHER, rested_share,
	  .help = "The share of the window for which the throttle paused the workload",
	  .timed = true },
	{ 0 },
};

static const struct timeline timeline = {
	.title = "Backpressure",
	.y_title = "share of time",
	.shape = TIMELINE_SHARE,
	.lines = { { "throttle_share", "rested", 6 } },
};

static bool is_same(const json_t *a, const json_t *b)
{
	return a == b || json_equal(a, b);
}

/* Whether `other` is the same policy as `throttled`, but for the throttle. */
static bool is_unthrottled(const struct cell_facts *other, const struct cell_facts *throttled)
{
	auto_json json_t *rest = json_copy(throttled->controllers);

	json_object_del(rest, "throttle");
	return is_same(other->controllers, rest) && is_same(other->knobs, throttled->knobs) &&
	       other->placement == throttled->placement &&
	       text_equal(other->weights ?: "", throttled->weights ?: "");
}

/* "Lookups/s -5%, ...", or NULL if the two have no figure to compare. */
static char *list_changes(const struct summary_cell *cell, const struct summary_cell *peer)
{
	static const char *const compared[] = { "lookups_per_s", "ssd_write_bytes_per_s",
		                                "ssd_write_bytes_per_lookup", "step_p99_ns",
		                                "access_p99_ns" };
	char *changes = NULL;

	for_each(name, compared, ARRAY_SIZE(compared)) {
		const struct summary_metric *own = cell_metric(cell, *name);
		double change = own->median / cell_median(peer, *name) - 1;

		if (isfinite(change))
			text_append(&changes, ", ", "%s%s %+.0f%%", own->metric->title,
			            own->emulated ? "*" : "", 100 * change);
	}
	return changes;
}

static char *note(const struct summary_cell *cell, const struct summary_cell *group,
                  size_t group_count)
{
	const struct workload_spec *spec = &cell->facts.spec;
	double share = cell_median(cell, "throttle_share");
	const struct summary_cell *peer = NULL;
	auto_free char *changes = NULL;
	char *text;

	if (!(share > 0))
		return NULL;
	for_each(other, group, group_count)
		if (!peer && cell_is_valid(other) && is_unthrottled(&other->facts, &cell->facts))
			peer = other;
	changes = peer ? list_changes(cell, peer) : NULL;

	text = xasprintf("%s paused the workload for %s of the measurement window%s.",
	                 cell->facts.name ?: "", units_percent(share).text,
	                 !isnan(spec->rate) || spec->command
	                         ? ""
	                         : "; step times do not include these pauses");
	if (changes)
		text_append(&text, " ",
		            "Compared with %s (medians only, not tested for significance): %s.",
		            peer->facts.name ?: "", changes);
	else
		text_append(
			&text, " ",
			"To see what throttling gained, add the same policy without a throttle.");
	return text;
}

const struct mechanism throttle_mechanism = {
	.name = "throttle",
	.options = keys,
	.options_size = sizeof(struct throttle_options),
	.schema = &schema,
	.traits = TRAIT_NEEDS_TIERS,
	.why_unavailable = why_unavailable,
	.state_size = sizeof(struct throttle_state),
	.tick = tick,
	.read = read_totals,
	.zero_if_off = "paused_ns",
	.acted = acted,
	.metrics = own_metrics,
	.metrics_after = "cgroup_write_bytes",
	.timeline = &timeline,
	.note = note,
};
