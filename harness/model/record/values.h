/* Small types that several parts of a record share. */
#pragma once

#include "base/schema.h"

/* In JSON: null, false or true. */
enum answer {
	ANSWER_UNKNOWN,
	ANSWER_NO,
	ANSWER_YES,
};

static inline enum answer answer_of(bool is_so)
{
	return is_so ? ANSWER_YES : ANSWER_NO;
}

/* The numbers of some memory nodes. */
struct node_ids {
	int *items;
	size_t count;
};

bool node_ids_contain(const struct node_ids *ids, int id);

/* What stopped a run, or cut a trial short. A result gives its name as "stopped_by". */
enum stop_cause {
	STOP_NONE,
	STOP_SIGNAL,
	STOP_DRIVE_ERRORS,
	STOP_DRIVE_TEMPERATURE,
	STOP_DRIVE_WARNING,
	STOP_BALLOON,
	STOP_WRITE_BUDGET,
	STOP_DISK_SPACE,
	STOP_DEADLINE,
	STOP_WATCHDOG,
	STOP_SUPERVISOR, /* it was away for so long that the worker gave up */
	STOP_UNNAMED,    /* whatever ended the whole run; the record does not say what */
};

extern const struct schema answer_schema, node_ids_schema, stop_cause_schema;
