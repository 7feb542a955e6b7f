#include "model/record/manifest.h"

static const char *const run_status_names[] = { "running", "partial", "complete" };

const struct schema run_status_schema = SCHEMA_ENUM(run_status_names);

/* clang-format off */
#define SCHEMA_OWNER struct run_profile
static const struct schema profile_schema = SCHEMA(
	FIELD(name), FIELD(description), FIELD(trials), FIELD(settings),
	FIELD(objective, .optional = true), FIELD(trials_max, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct resumption
static const struct schema resumption_schema = SCHEMA(
	FIELD(started), FIELD(command), FIELD(boot_id), FIELD(after),
	FIELD_OF("stopped_by", stopped_by, stop_cause_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct run_facts
const struct schema run_facts_schema = SCHEMA(
	FIELD(format), FIELD_OF("status", status, run_status_schema), FIELD(reason, .optional = true),
	FIELD(tool_version), FIELD(label), FIELD(command), FIELD(started),
	FIELD(duration_ns, .optional = true),
	FIELD_OF("profile", profile, profile_schema),
	FIELD_OF("platform", platform, platform_schema),
	FIELD_OF("tiers", tiers, run_tiers_schema),
	FIELD_OF("stopped_by", stopped_by, stop_cause_schema, .optional = true),
	FIELD(written_bytes, .optional = true),
	FIELD_LIST("resumed", resumed, resumed_count, resumption_schema, .optional = true),
	FIELD_OF("", app_metrics, app_metrics_schema),
	FIELD(notices, .optional = true), FIELD(observed, .optional = true),
	FIELD_POINTER("costs", costs, model_costs_schema, .optional = true),
	FIELD_POINTER("device", device, planned_device_schema, .optional = true),
	FIELD_POINTER("background", background, fio_job_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct recorded_pair
static const struct schema pair_schema = SCHEMA(
	FIELD(cpu_node), FIELD(memory_node), FIELD(is_local), FIELD(is_slow));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct cell_facts
const struct schema cell_facts_schema = SCHEMA(
	FIELD(name), FIELD(workload), FIELD(policy), FIELD(params), FIELD(description),
	FIELD_OF("placement", placement, placement_schema), FIELD(weights, .optional = true),
	FIELD(knobs),
	FIELD_AS("fast_bytes", bytes[TIER_FAST]), FIELD_AS("slow_bytes", bytes[TIER_SLOW]),
	FIELD_AS("pool_bytes", bytes[TIER_POOL]), FIELD(accelerator_bytes),
	FIELD(others_fast_bytes, .optional = true),
	FIELD_OF("spec", spec, workload_spec_schema), FIELD(controllers, .optional = true),
	FIELD(store, .optional = true), FIELD(is_probe, .optional = true),
	FIELD_POINTER("pair", pair, pair_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct manifest_cell
static const struct schema cell_schema = SCHEMA(
	FIELD_OF("", facts, cell_facts_schema), FIELD(asked_knobs, .optional = true),
	FIELD(cpus, .optional = true), FIELD(skipped, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct manifest
const struct schema manifest_schema = SCHEMA(
	FIELD_OF("", facts, run_facts_schema),
	FIELD(trial_lines, .optional = true), FIELD_OF("confined", confined, answer_schema),
	FIELD_LIST("cells", cells, cell_count, cell_schema),
	FIELD_LIST("checks", checks, check_count, planned_check_schema),
	FIELD_LIST("health", health, health_count, health_session_schema, .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */

void manifest_free(struct manifest *manifest)
{
	schema_free(&manifest_schema, manifest);
}
