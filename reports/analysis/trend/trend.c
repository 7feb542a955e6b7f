#include "reports/analysis/trend/trend.h"

const char *const drift_origin_names[DRIFT_ORIGINS] = { "first night", "baseline" };

static const struct schema drift_origin_schema = SCHEMA_ENUM(drift_origin_names);

/* clang-format off */
#define SCHEMA_OWNER struct result
static const struct schema run_schema = SCHEMA(
	FIELD(path), FIELD(link, .optional = true), FIELD_AS("started", summary.run.started),
	FIELD_AS("kernel", summary.run.platform.kernel), FIELD_AS("label", summary.run.label),
	FIELD_AS("written_bytes", summary.run.written_bytes), FIELD(was_worse, .optional = true));
static const struct schema problem_schema = SCHEMA(
	FIELD(problem), FIELD_AS("explained", is_explained), FIELD(path));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct night
static const struct schema night_schema = SCHEMA(FIELD_POINTER("", result, run_schema), FIELD(status),
	FIELD_OF("verdict", outcome.grade, grade_schema));
static const struct schema skipped_schema = SCHEMA(FIELD_POINTER("", result, problem_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct change_point
static const struct schema change_point_schema = SCHEMA(
	FIELD_POINTER("", cell, result_cell_schema), FIELD_OF("", move, move_schema), FIELD(night),
	FIELD_AS("recovered", has_recovered), FIELD(run), FIELD(kernel), FIELD(previous_run), FIELD(previous_kernel));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct drift
static const struct schema drift_schema = SCHEMA(
	FIELD_OF("against", against, drift_origin_schema),
	FIELD_POINTER("", cell, result_cell_schema), FIELD_OF("", move, move_schema),
	FIELD(low, WHEN(has_interval)), FIELD(high, WHEN(has_interval)));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct level
static const struct schema level_schema = SCHEMA(FIELD(night), FIELD(value));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct series
static const struct schema series_schema = SCHEMA(
	FIELD(values), FIELD_LIST("levels", levels, level_count, level_schema),
	FIELD_OF("baseline", baseline, drift_schema, WHEN(has_baseline)),
	FIELD_POINTER("", cell, result_cell_schema), FIELD_POINTER("metric", metric, metric_name_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct trend
static const struct schema trend_schema = SCHEMA(
	FIELD(format), FIELD_OF("verdict", verdict, verdict_schema), FIELD(finding), FIELD(warnings),
	FIELD_LIST("skipped", skipped, skipped_count, skipped_schema),
	FIELD_LIST("change_points", change_points, change_point_count, change_point_schema),
	FIELD_LIST("drifts", drifts, drift_count, drift_schema),
	FIELD_LIST("nights", nights, night_count, night_schema),
	FIELD_LIST("series", series, series_count, series_schema),
	FIELD(wear.nights_unknown), FIELD(wear.written_bytes),
	FIELD(wear.endurance_bytes, .optional = true),
	FIELD(hosts), FIELD(stopped), FIELD_AS("dead_nights", dead_count), FIELD(worse_than_baseline));
#undef SCHEMA_OWNER
/* clang-format on */

json_t *trend_write(const struct trend *trend)
{
	return schema_write(&trend_schema, trend);
}

void trend_free(struct trend *trend)
{
	for_each(series, trend->series, trend->series_count) {
		free(series->values.items);
		free(series->levels);
	}
	free(trend->series);
	free(trend->nights);
	free(trend->skipped);
	free(trend->change_points);
	free(trend->drifts);
	free(trend->finding);
	words_free(&trend->hosts);
	words_free(&trend->warnings);
	words_free(&trend->stopped);
}
