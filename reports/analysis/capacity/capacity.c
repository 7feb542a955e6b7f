#include "reports/analysis/capacity/capacity.h"

#include "model/record/manifest.h"

#define SCHEMA_OWNER struct capacity_curve
static const struct schema curve_schema =
	SCHEMA(FIELD(fast_bytes), FIELD_LIST("points", points, point_count, prediction_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct forecast
static const struct schema forecast_schema = SCHEMA(
	FIELD(model), FIELD_AS("known_error.refills", known_error.refills),
	FIELD_AS("known_error.writes", known_error.writes),
	FIELD_AS("known_error.cells", known_error.cells), FIELD(evidence_bytes),
	FIELD(overhead_bytes), FIELD(cautions), FIELD_AS("limits.max_slowdown", max_slowdown),
	FIELD_AS("limits.min_hit_share", min_hit_share, .optional = true),
	FIELD_AS("limits.min_life_days", min_life_days),
	FIELD_POINTER("recommended", recommended, prediction_schema),
	FIELD_AS("unmet.slowdown", misses_slowdown),
	FIELD_AS("unmet.hit_share", misses_hits, .optional = true),
	FIELD_AS("unmet.drive_life", misses_life),
	FIELD_POINTER("closest", closest, prediction_schema, .optional = true),
	FIELD_POINTER("with_more_fast", with_more_fast, prediction_schema, .optional = true),
	FIELD_OF("at", at, prediction_schema),
	FIELD_LIST("points", curve.points, curve.point_count, prediction_schema),
	FIELD_LIST("other_fast_sizes", other_curves, other_curve_count, curve_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct traffic_figures
static const struct schema figures_schema =
	SCHEMA(FIELD_AS("fast_access_share", fast_share), FIELD_AS("ssd_access_share", ssd_share),
               FIELD_AS("ssd_refill_bytes_per_lookup", refill_bytes),
               FIELD_AS("ssd_write_bytes_per_lookup", write_bytes),
               FIELD_AS("modelled_slowdown", slowdown),
               FIELD_AS("kv_hit_share", hit_share, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct measured_point
static const struct schema measured_schema = SCHEMA(
	FIELD(cell), FIELD(policy), FIELD(model), FIELD(fast_bytes), FIELD(slow_bytes),
	FIELD_AS("settled", is_settled), FIELD_OF("measured", measured, figures_schema),
	FIELD_OF("predicted", predicted, figures_schema), FIELD(refill_error), FIELD(write_error));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct capacity
static const struct schema capacity_schema = SCHEMA(
	FIELD_AS("finding", headline), FIELD(check_command),
	FIELD_AS("inputs.profile", question.subject), FIELD_AS("inputs.data_bytes", data_bytes),
	FIELD_AS("inputs.lookups_per_s", question.lookups_per_s),
	FIELD_AS("inputs.ssd_endurance_bytes", question.endurance_bytes),
	FIELD_OF("inputs.costs", question.costs, model_costs_schema),
	FIELD_LIST("alternatives", forecasts, forecast_count, forecast_schema),
	FIELD_LIST("measured", measured, measured_count, measured_schema));
#undef SCHEMA_OWNER

/* The first forecast's keys stand at the top. */
json_t *capacity_write(const struct capacity *capacity)
{
	json_t *json = json_pack("{sisb}", "format", RECORD_FORMAT, "predicted", true);
	auto_json json_t *rest = schema_write(&capacity_schema, capacity);
	json_t *forecasts = doc_get(rest, "alternatives");

	json_object_update(json, json_array_get(forecasts, 0));
	json_array_remove(forecasts, 0);
	json_object_update(json, rest);
	return json;
}

void capacity_free(struct capacity *capacity)
{
	schema_free(&capacity_schema, capacity);
}
