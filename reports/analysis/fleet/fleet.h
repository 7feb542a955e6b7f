/*
 * One profile's results from many hosts. docs/method/statistics.md has the method, and
 * docs/topics/json-reports.md the fields. A fleet points into the results that it was made of.
 */
#pragma once

#include "reports/analysis/gate.h"
#include "reports/analysis/outcome.h"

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
	struct outcome outcome;
	char *reason; /* its trouble, in words */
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
	uint64_t counts[GRADES];
	size_t outlying_hosts;

	char *finding; /* fleet_describe() writes this, and each host's reason */
};

json_t *fleet_write(const struct fleet *fleet);
void fleet_free(struct fleet *fleet);
