/*
 * One profile's results from many hosts. docs/fleet.md has the method and the fields. A fleet
 * points into the results that it was made of.
 */
#pragma once

#include "reports/analysis/gate.h"

/* From worst to best. */
enum host_verdict {
	HOST_MISSING,
	HOST_ERROR,
	HOST_FAIL,
	HOST_NOT_JUDGED,
	HOST_WARN,
	HOST_PASS,
	HOST_VERDICTS,
};

extern const char *const host_verdict_names[HOST_VERDICTS];

/* Why a host did not simply pass. Beside each are the members of `struct host_cause` it fills. */
enum host_cause_kind {
	HOST_CAUSE_NONE,
	HOST_CAUSE_NO_RESULT,
	HOST_CAUSE_CORRUPTION,
	HOST_CAUSE_QUALIFICATION,
	HOST_CAUSE_CHECK,  /* index */
	HOST_CAUSE_HEALTH, /* index */
	HOST_CAUSE_PARTIAL_RUN,
	HOST_CAUSE_FAILED_CELL,  /* index */
	HOST_CAUSE_LACKS_CELL,   /* model */
	HOST_CAUSE_DID_NOTHING,  /* model */
	HOST_CAUSE_LACKS_METRIC, /* model, metric */
};

struct host_cause {
	enum host_cause_kind kind;
	size_t index;                    /* in a list of the host's summary */
	const struct result_cell *model; /* as most hosts ran it */
	const struct metric *metric;
};

/* One host's figure, set against the fleet's median. */
struct standing {
	const char *host, *name;
	struct move move; /* from the median to the host's value */
	bool is_outlier;  /* only then has the move a verdict */
	size_t host_index;
};

struct host {
	const struct result *result;
	char *name;
	const char *kernel, *path, *link; /* the last two are NULL in a redacted fleet */
	enum host_verdict verdict;
	struct host_cause cause;
	char *reason; /* the cause, in words */
	struct standing *outliers;
	size_t outlier_count;
};

/* One gated metric of one cell, on the hosts that ran the same workload as most did. */
struct figure {
	const char *name;
	const struct metric *metric;
	uint64_t *hosts; /* for each value */
	struct numbers values;
	double median;
	double trial_deviation; /* within a typical host; or NAN */
};

struct fleet {
	int format;
	bool is_redacted;
	struct host *hosts;
	size_t host_count;
	struct figure *figures;
	size_t figure_count;
	struct standing *outliers, *stragglers;
	size_t outlier_count, straggler_count;

	enum verdict verdict;
	uint64_t counts[HOST_VERDICTS];
	size_t outlying_hosts;

	char *finding; /* fleet_describe() writes this, and each host's reason */
};

json_t *fleet_write(const struct fleet *fleet);
void fleet_free(struct fleet *fleet);
