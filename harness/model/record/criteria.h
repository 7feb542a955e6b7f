/* What a run is to be judged by: its checks, the device that it expects, and the error counters. */
#pragma once

#include "model/record/card_log.h"

/* What a check's limits are multiples of. */
enum check_reference {
	REFERENCE_NONE, /* they are in the metric's own unit */
	REFERENCE_DRAM,
	REFERENCE_FIRMWARE,
};

enum check_nodes {
	CHECK_ANY_NODES,
	CHECK_SLOW_NODES,
	CHECK_FAST_NODES,
};

/* A [check.NAME] section, resolved. */
struct planned_check {
	char *name;
	bool has_metric; /* not if it is one of those that a summary makes of the [device] */
	char *metric;
	double min, warn_min, warn_max, max; /* or NAN */
	enum check_reference relative_to;
	/* Which cells it covers. NULL means any. */
	enum check_nodes nodes;
	char *policy, *workload;
};

enum health_kind {
	HEALTH_UNKNOWN,
	HEALTH_CXL_EVENTS, /* these three are in the order of enum card_source */
	HEALTH_CXL_POISON,
	HEALTH_CXL_HEALTH,
	HEALTH_AER,
	HEALTH_EDAC,
	HEALTH_POISON,
	HEALTH_LINK,
	HEALTH_SMART,
	HEALTH_KINDS,
};

static inline enum health_kind health_kind_of_source(enum card_source source)
{
	return (enum health_kind)(HEALTH_CXL_EVENTS + (int)source);
}

/* Whether it is what a card itself reports, and not a counter that the host keeps. */
static inline bool health_kind_is_cards_own(enum health_kind kind)
{
	return kind >= HEALTH_CXL_EVENTS && kind <= HEALTH_CXL_HEALTH;
}

enum device_attachment {
	DEVICE_DIRECT,
	DEVICE_SWITCHED,
};

/* The [device] section, resolved. A number that was not given is NAN. */
struct planned_device {
	bool needs_health[HEALTH_KINDS];
	struct words serials;
	enum device_attachment attachment;
	double capacity_bytes, gt_per_s, lanes;
};

/* The lowest that a link fell to during a session. It is 0 if it went down. */
struct link_dip {
	double value;
	struct occasion seen;
};

/* One error counter, or one property of a link, as it stood. */
struct health_counter {
	char *name, *subject;
	enum health_kind kind;
	double value;
	char *why;            /* if the value is NAN */
	char *watched_by;     /* otherwise; NULL in an early record */
	bool is_corrected;    /* its errors lose no data */
	bool is_state;        /* it is no running count */
	bool is_width;        /* of a link, in lanes; otherwise that is its speed */
	bool may_miss_errors; /* so it is reported only if it shows one, and never as a pass */
	bool has_best;
	double best;          /* of a switch's link; or NAN */
	struct link_dip *dip; /* only in a session's first reading; or NULL */
	char *link_folder;    /* in sysfs, to read a link again; it is not stored */
};

struct health_reading {
	struct health_counter *counters;
	size_t count;
};

/* Counters start again at a reboot, so a run and each resumption of it have their own readings. */
struct health_session {
	struct health_reading before, after;
	bool has_after; /* not if it was killed */
	struct card_log *cards;
	size_t card_count;
};

/* NULL if the reading lacks it. */
const struct health_counter *health_counter_named(const struct health_reading *reading,
                                                  const char *name);

extern const char *const health_kind_names[HEALTH_KINDS];
extern const struct schema planned_check_schema, planned_device_schema, health_kind_schema,
	link_dip_schema, health_reading_schema, health_session_schema;
