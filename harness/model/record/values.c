#include "model/record/values.h"

static void read_answer(const json_t *json, void *value)
{
	if (json_is_boolean(json))
		*(enum answer *)value = answer_of(json_is_true(json));
}

static json_t *write_answer(const void *value)
{
	enum answer answer = *(const enum answer *)value;

	return answer == ANSWER_UNKNOWN ? json_null() : json_boolean(answer == ANSWER_YES);
}

const struct schema answer_schema = { sizeof(enum answer), .read = read_answer, write_answer };

bool node_ids_contain(const struct node_ids *ids, int id)
{
	for_each(item, ids->items, ids->count)
		if (*item == id)
			return true;
	return false;
}

#define SCHEMA_OWNER struct node_ids
const struct schema node_ids_schema = SCHEMA(FIELD_LIST("", items, count, schema_int));
#undef SCHEMA_OWNER

static const char *const stop_cause_names[] = {
	[STOP_SIGNAL] = "signal",
	[STOP_DRIVE_ERRORS] = "drive-errors",
	[STOP_DRIVE_TEMPERATURE] = "drive-temperature",
	[STOP_DRIVE_WARNING] = "drive-warning",
	[STOP_BALLOON] = "balloon",
	[STOP_WRITE_BUDGET] = "write-budget",
	[STOP_DISK_SPACE] = "disk-space",
	[STOP_DEADLINE] = "deadline",
	[STOP_WATCHDOG] = "watchdog",
	[STOP_SUPERVISOR] = "supervisor",
	[STOP_UNNAMED] = NULL,
};
const struct schema stop_cause_schema = SCHEMA_ENUM(stop_cause_names);
