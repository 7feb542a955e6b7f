#include "reports/analysis/fleet/fleet.h"

/* clang-format off */
#define SCHEMA_OWNER struct standing
static const struct schema standing_schema = SCHEMA(
	FIELD(host), FIELD(name), FIELD_POINTER("metric", move.metric, metric_name_schema),
	FIELD_AS("value", move.after), FIELD_AS("median", move.before), FIELD_AS("change", move.change),
	FIELD_OF("verdict", move.verdict, change_verdict_schema, WHEN(is_outlier)));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct host
static const struct schema host_schema = SCHEMA(
	FIELD(name), FIELD(kernel), FIELD_OF("verdict", outcome.grade, grade_schema),
	FIELD(reason, .optional = true), FIELD(path, .optional = true), FIELD(link, .optional = true),
	FIELD_LIST("outliers", outliers, outlier_count, standing_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct figure
static const struct schema figure_schema = SCHEMA(
	FIELD(name), FIELD_POINTER("metric", metric, metric_name_schema),
	FIELD_LIST("hosts", hosts, values.count, schema_count), FIELD(values), FIELD(median));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct fleet
static const struct schema fleet_schema = SCHEMA(
	FIELD(format), FIELD_OF("verdict", verdict, verdict_schema), FIELD(finding),
	FIELD_LIST("hosts", hosts, host_count, host_schema),
	FIELD_LIST("outliers", outliers, outlier_count, standing_schema),
	FIELD_LIST("stragglers", stragglers, straggler_count, standing_schema),
	FIELD_LIST("figures", figures, figure_count, figure_schema),
	FIELD_AS("counts.pass", counts[GRADE_PASS], .optional = true),
	FIELD_AS("counts.warn", counts[GRADE_WARN], .optional = true),
	FIELD_AS("counts.not-judged", counts[GRADE_NOT_JUDGED], .optional = true),
	FIELD_AS("counts.fail", counts[GRADE_FAIL], .optional = true),
	FIELD_AS("counts.error", counts[GRADE_ERROR], .optional = true),
	FIELD_AS("counts.missing", counts[GRADE_MISSING], .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */

json_t *fleet_write(const struct fleet *fleet)
{
	return schema_write(&fleet_schema, fleet);
}

void fleet_free(struct fleet *fleet)
{
	for_each(host, fleet->hosts, fleet->host_count) {
		free(host->name);
		free(host->reason);
		free(host->outliers);
	}
	for_each(figure, fleet->figures, fleet->figure_count) {
		free(figure->hosts);
		free(figure->values.items);
	}
	free(fleet->hosts);
	free(fleet->figures);
	free(fleet->outliers);
	free(fleet->stragglers);
	free(fleet->finding);
}
