#include "model/record/card_log.h"

static const char *const kind_names[] = { "other",    "general-media", "dram",   "memory-module",
	                                  "protocol", "overflow",      "poison", "health" };
static const char *const severity_names[] = { NULL, "informational", "warning", "failure",
	                                      "fatal" };

static const struct schema kind_schema = SCHEMA_ENUM(kind_names);
static const struct schema severity_schema = SCHEMA_ENUM(severity_names);

/* clang-format off */
#define SCHEMA_OWNER struct card_health
static const struct schema health_schema = SCHEMA(
	FIELD(status), FIELD(media_status), FIELD(alerts), FIELD(life_used_percent),
	FIELD(temperature_c), FIELD(corrected_errors));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_thresholds
const struct schema card_thresholds_schema = SCHEMA(
	FIELD(life_warning_percent), FIELD(life_critical_percent), FIELD(hot_warning_c),
	FIELD(hot_critical_c), FIELD(cold_warning_c), FIELD(cold_critical_c));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_event
static const struct schema event_schema = SCHEMA(
	FIELD_OF("kind", kind, kind_schema), FIELD_OF("log", severity, severity_schema, .optional = true),
	FIELD_AS("uncorrectable", is_uncorrectable, .optional = true),
	FIELD(device_address, .optional = true), FIELD(host_address, .optional = true),
	FIELD(bytes, .optional = true), FIELD_OF("health", health, health_schema, WHEN(has_health)));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct occasion
const struct schema occasion_schema = SCHEMA(
	FIELD(time, .optional = true), FIELD(trial, .optional = true),
	FIELD_AS("before_run", is_before_run, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_entry
const struct schema card_entry_schema = SCHEMA(
	FIELD_OF("", event, event_schema), FIELD_OF("", seen, occasion_schema),
	FIELD(more, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_coverage
static const struct schema coverage_schema = SCHEMA(FIELD(watched_by), FIELD(gap, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_log
const struct schema card_log_schema = SCHEMA(
	FIELD(name), FIELD(pci_address), FIELD(serial),
	FIELD_OF("event_logs", coverage[CARD_EVENT_LOGS], coverage_schema),
	FIELD_OF("poison_list", coverage[CARD_POISON_LIST], coverage_schema),
	FIELD_OF("health", coverage[CARD_HEALTH], coverage_schema),
	FIELD_POINTER("thresholds", thresholds, card_thresholds_schema, .optional = true),
	FIELD_LIST("entries", entries, entry_count, card_entry_schema));
#undef SCHEMA_OWNER
/* clang-format on */
