/* What one CXL card reported during one session of a run. reports/analysis judges it. */
#pragma once

#include "base/schema.h"
#include "sys/devices/card_trace.h"

/* The three ways in which a card tells of its faults. */
enum card_source {
	CARD_EVENT_LOGS,
	CARD_POISON_LIST,
	CARD_HEALTH,
	CARD_SOURCES,
};

/* Whether a source's silence means anything: only if it was watched, and without a gap. */
struct card_coverage {
	char *watched_by; /* or NULL */
	char *gap;        /* why it was not watched, or not throughout, and the remedy; or NULL */
};

/* When in a run something was seen. */
struct occasion {
	char *time;  /* in UTC, like 2026-01-31T12:00:00Z */
	char *trial; /* like "tpp, trial 2"; NULL if none was running */
	bool is_before_run;
};

struct card_entry {
	struct card_event event;
	struct occasion seen;
	uint64_t more; /* later ones of its kind and severity, which were only counted */
};

struct card_log {
	char *name, *pci_address, *serial; /* a name such as mem0 may change with each boot */
	struct card_coverage coverage[CARD_SOURCES];
	struct card_thresholds *thresholds; /* or NULL */
	struct card_entry *entries;         /* in the order that they were seen */
	size_t entry_count;
};

static inline enum card_source card_source_of(enum card_event_kind kind)
{
	if (kind == CARD_EVENT_POISON)
		return CARD_POISON_LIST;
	return kind == CARD_EVENT_HEALTH ? CARD_HEALTH : CARD_EVENT_LOGS;
}

extern const struct schema occasion_schema, card_entry_schema, card_thresholds_schema,
	card_log_schema;
