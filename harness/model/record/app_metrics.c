#include "model/record/app_metrics.h"

#include <ctype.h>

static const char *const better_names[] = { "neither", "lower", "higher" };
const struct schema better_schema = SCHEMA_ENUM(better_names);

static const char *const unit_names[] = { "number",  "per-second", "bytes", "bytes-per-second",
	                                  "percent", "ns",         "us",    "ms",
	                                  "s" };
static const struct schema unit_schema = SCHEMA_ENUM(unit_names);

#define SCHEMA_OWNER struct app_metric
static const struct schema metric_schema = SCHEMA(
	FIELD(name), FIELD_OF("better", better, better_schema), FIELD_OF("unit", unit, unit_schema),
	FIELD_AS("untimed", is_untimed, .optional = true), FIELD(pattern, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct app_metrics
const struct schema app_metrics_schema =
	SCHEMA(FIELD_LIST("app_metrics", items, count, metric_schema, .optional = true));
#undef SCHEMA_OWNER

bool app_name_normalize(char *name)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;
	if (!length || length > APP_NAME_MAX || name[length] ||
	    text_equal_nocase(name, "write_bytes"))
		return false;
	for_each(letter, name, length)
		*letter = (char)tolower((unsigned char)*letter);
	return true;
}

const struct app_metric *app_metrics_find(const struct app_metrics *metrics, const char *name)
{
	for_each(metric, metrics->items, metrics->count)
		if (metric->name && text_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}
