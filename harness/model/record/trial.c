#include "model/record/trial.h"

const char *const grain_names[] = { "page", "row" };
static const char *const status_names[] = { "aborted", "invalid", "skipped", "valid" };

const struct schema trial_status_schema = SCHEMA_ENUM(status_names);

/* clang-format off */
#define SCHEMA_OWNER struct tier_sizes
static const struct schema sizes_schema = SCHEMA(
	FIELD_AS("fast_bytes", bytes[TIER_FAST], .optional = true),
	FIELD_AS("slow_bytes", bytes[TIER_SLOW], .optional = true),
	FIELD_AS("pool_bytes", bytes[TIER_POOL], .optional = true),
	FIELD(closed_bytes, .optional = true), FIELD(balloon_bytes, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct warmup
static const struct schema warmup_schema = SCHEMA(
	FIELD(steps), FIELD(ns), FIELD_OF("settled", settled, answer_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct trial_window
static const struct schema window_schema = SCHEMA(
	FIELD_AS("step_histogram", histograms[HISTOGRAM_STEP], .optional = true),
	FIELD_AS("access_histogram", histograms[HISTOGRAM_ACCESS], .optional = true),
	FIELD_AS("load_histogram", histograms[HISTOGRAM_LOAD], .optional = true),
	FIELD_AS("storm_histogram", histograms[HISTOGRAM_STORM], .optional = true),
	FIELD(behind_ns, .optional = true), FIELD(worker_stopped_ns, .optional = true), FIELD(supervisor_stopped_ns, .optional = true), FIELD(probe, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct trial
const struct schema trial_schema = SCHEMA(
	FIELD(cell), FIELD_AS("trial", number), FIELD_AS("sitting", session, .optional = true),
	FIELD_OF("tiers", tiers, sizes_schema), FIELD(knobs, .optional = true),
	FIELD(readings.start, .optional = true), FIELD(readings.begin, .optional = true),
	FIELD(readings.end, .optional = true), FIELD(readings.fullest, .optional = true),
	FIELD_OF("worker", worker, worker_facts_schema, WHEN(has_worker)),
	FIELD_AS("worker.fill_ns", fill_ns, .optional = true),
	FIELD_OF("warmup", warmup, warmup_schema, WHEN(has_warmup)),
	FIELD_OF("drifted", drifted, answer_schema, .optional = true),
	FIELD_OF("", window, window_schema),
	FIELD(unavailable, .optional = true), FIELD(collector_cpu_ns, .optional = true),
	FIELD_OF("tiers_after", tiers_after, sizes_schema, WHEN(is_judged)),
	FIELD_OF("status", status, trial_status_schema), FIELD(reason, .optional = true),
	FIELD(corrupt, .optional = true),
	FIELD_OF("stopped_by", stopped_by, stop_cause_schema, .optional = true),
	FIELD(acted, WHEN(is_judged)), FIELD_OF("flags", flags, flags_schema, WHEN(is_judged)),
	FIELD(drive_stalls, .optional = true), FIELD(written_bytes));
#undef SCHEMA_OWNER
/* clang-format on */

double reading_time_ns(const json_t *reading)
{
	return doc_number(reading, "time_ns");
}

double reading_steps(const json_t *reading)
{
	return doc_number(reading, "work.steps");
}

const char *reading_phase(const json_t *reading)
{
	return doc_text(reading, "phase");
}

double reading_pages_on(const json_t *reading, int node)
{
	auto_free char *path = xasprintf("residency.nodes.%d", node);

	return (double)doc_count(reading, path);
}

const char *trial_status_name(enum trial_status status)
{
	return status_names[status];
}

void trial_note_unavailable(struct trial *trial, const char *collector, const char *why)
{
	trial->unavailable = trial->unavailable ?: json_object();
	doc_set_optional(trial->unavailable, collector, why);
}

void reading_label(json_t *reading, const struct trial *trial, const char *phase)
{
	doc_set_count(reading, "cell", trial->cell);
	doc_set_count(reading, "trial", trial->number);
	if (trial->session)
		doc_set_count(reading, "sitting", trial->session);
	doc_set_optional(reading, "phase", phase);
}

void trial_free(struct trial *trial)
{
	schema_free(&trial_schema, trial);
}
