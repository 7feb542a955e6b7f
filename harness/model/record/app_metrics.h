/* The figures that a user's own program gives, as a profile's [metric.NAME] sections declare them.
 */
#pragma once

#include "base/schema.h"

#define APP_METRIC_PREFIX "app_"
#define APP_METRICS_MAX 64
#define APP_NAME_MAX 40

enum better {
	BETTER_NEITHER,
	BETTER_LOWER,
	BETTER_HIGHER,
};

/* In which the program gives it. */
enum app_unit {
	APP_UNIT_NUMBER,
	APP_UNIT_PER_S,
	APP_UNIT_BYTES,
	APP_UNIT_BYTES_PER_S,
	APP_UNIT_PERCENT,
	APP_UNIT_NS,
	APP_UNIT_US,
	APP_UNIT_MS,
	APP_UNIT_S,
};

#define APP_UNIT_CHOICES "number, per-second, bytes, bytes-per-second, percent, ns, us, ms, s"

struct app_metric {
	char *name; /* without the prefix */
	enum better better;
	enum app_unit unit;
	bool is_untimed; /* it does not depend on the machine's speed */
	char *pattern;   /* that finds it in the output; or NULL */
};

struct app_metrics {
	struct app_metric *items;
	size_t count;
};

extern const struct schema better_schema, app_metrics_schema;

#define APP_NAME_RULE                                                                              \
	"up to 40 letters, digits and underscores, other than write_bytes (app_write_bytes is "    \
	"a built-in metric)"

/* Whether a NAME keeps that rule. If so, it is made lower case. */
bool app_name_normalize(char *name);
/* NULL if it is not declared. */
const struct app_metric *app_metrics_find(const struct app_metrics *metrics, const char *name);
