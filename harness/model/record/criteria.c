#include "model/record/criteria.h"

static const char *const reference_names[] = { NULL, "dram", "firmware" };
static const char *const nodes_names[] = { NULL, "slow", "fast" };
static const char *const attachment_names[] = { "direct", "switched" };
const char *const health_kind_names[] = { "",     "cxl-events", "cxl-poison", "cxl-health", "aer",
	                                  "edac", "poison",     "link",       "smart" };

static const struct schema reference_schema = SCHEMA_ENUM(reference_names);
static const struct schema nodes_schema = SCHEMA_ENUM(nodes_names);
static const struct schema attachment_schema = SCHEMA_ENUM(attachment_names);
const struct schema health_kind_schema = SCHEMA_ENUM(health_kind_names);

/* clang-format off */
#define SCHEMA_OWNER struct planned_check
const struct schema planned_check_schema = SCHEMA(
	FIELD(name), FIELD(metric, WHEN(has_metric)),
	FIELD(min, WHEN(has_metric)), FIELD(warn_min, WHEN(has_metric)),
	FIELD(warn_max, WHEN(has_metric)), FIELD(max, WHEN(has_metric)),
	FIELD_OF("relative_to", relative_to, reference_schema, .optional = true),
	FIELD_OF("nodes", nodes, nodes_schema, .optional = true),
	FIELD(policy, .optional = true), FIELD(workload, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct planned_device
const struct schema planned_device_schema = SCHEMA(
	FIELD_AS("health.cxl-events", needs_health[HEALTH_CXL_EVENTS], .optional = true),
	FIELD_AS("health.cxl-poison", needs_health[HEALTH_CXL_POISON], .optional = true),
	FIELD_AS("health.cxl-health", needs_health[HEALTH_CXL_HEALTH], .optional = true),
	FIELD_AS("health.aer", needs_health[HEALTH_AER]),
	FIELD_AS("health.edac", needs_health[HEALTH_EDAC]),
	FIELD_AS("health.poison", needs_health[HEALTH_POISON]),
	FIELD_AS("health.link", needs_health[HEALTH_LINK]),
	FIELD_AS("health.smart", needs_health[HEALTH_SMART]),
	FIELD(serials, .optional = true), FIELD_OF("attachment", attachment, attachment_schema),
	FIELD(capacity_bytes, .optional = true), FIELD(gt_per_s, .optional = true),
	FIELD(lanes, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct link_dip
const struct schema link_dip_schema = SCHEMA(FIELD(value), FIELD_OF("", seen, occasion_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct health_counter
static const struct schema counter_schema = SCHEMA(
	FIELD_OF("kind", kind, health_kind_schema), FIELD(subject), FIELD(value),
	FIELD(why, .optional = true), FIELD(is_corrected, .optional = true),
	FIELD(is_state, .optional = true), FIELD(may_miss_errors, .optional = true),
	FIELD(best, WHEN(has_best)),
	FIELD(watched_by, .optional = true), FIELD_POINTER("dip", dip, link_dip_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct health_session
const struct schema health_session_schema = SCHEMA(
	FIELD_OF("before", before, health_reading_schema),
	FIELD_OF("after", after, health_reading_schema, WHEN(has_after)),
	FIELD_LIST("cards", cards, card_count, card_log_schema, .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */

/* In JSON a reading is an object, with each counter under its name. */
static void read_health(const json_t *json, void *value)
{
	struct health_reading *reading = value;
	const char *name;
	json_t *member;

	json_object_foreach((json_t *)json, name, member) {
		struct health_counter *counter = APPEND(reading->counters, reading->count);

		schema_read(&counter_schema, member, counter);
		counter->name = xstrdup(name);
		/* Format 1 tells a link's width from its speed by nothing else. */
		counter->is_width = strstr(name, "width");
	}
}

static json_t *write_health(const void *value)
{
	const struct health_reading *reading = value;
	json_t *json = json_object();

	for_each(counter, reading->counters, reading->count)
		json_object_set_new(json, counter->name, schema_write(&counter_schema, counter));
	return json;
}

static void free_health(void *value)
{
	struct health_reading *reading = value;

	for_each(counter, reading->counters, reading->count) {
		free(counter->name);
		free(counter->link_folder);
		schema_free(&counter_schema, counter);
	}
	free(reading->counters);
}

const struct schema health_reading_schema = { sizeof(struct health_reading), .read = read_health,
	                                      write_health, free_health };

const struct health_counter *health_counter_named(const struct health_reading *reading,
                                                  const char *name)
{
	for_each(counter, reading->counters, reading->count)
		if (text_equal(counter->name, name))
			return counter;
	return NULL;
}
