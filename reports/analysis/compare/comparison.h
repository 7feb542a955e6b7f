/*
 * What a comparison of two sets of runs found. docs/method/statistics.md has the method, and
 * docs/topics/json-reports.md the fields. It points into the request, and into the results that
 * were compared.
 */
#pragma once

#include "reports/analysis/gate.h"

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

struct compare_request {
	const struct results *runs[SIDES]; /* neither is empty */
	const char *names[SIDES];
	const struct results *history; /* oldest first; their noise stands for that of the sides */
	const struct gate *gate;
	/* Without these two, each cell is set against the same cell of the other side. */
	const char *policies[SIDES]; /* each side has only this one; or NULL */
	json_t *points[SIDES];       /* and only the cells with these {sweep key: value}; or NULL */
	bool shares_runs;            /* the two sides are cells of the same runs */
	bool is_strict;
	bool asks_for_history;
};

/* What one value of a sample is. */
enum sample_unit {
	SAMPLE_TRIAL,
	SAMPLE_RUN,
	SAMPLE_BOOT,
	SAMPLE_UNITS,
};

extern const char *const sample_unit_names[SAMPLE_UNITS];

struct compared_side {
	const char *name;
	uint64_t runs, boots;
	enum sample_unit unit;
	size_t *groups; /* for each run, the first of those that count as one value with it */
};

enum obstacle_kind {
	OBSTACLE_NONE,

	/* To all of a cell's metrics. */
	OBSTACLE_ONE_EMULATED,
	OBSTACLE_CELL_MISSING,
	OBSTACLE_CELL_NOT_VALID,
	OBSTACLE_WORKLOADS_DIFFER,
	OBSTACLE_STOPPED_ACTING,

	/* To one metric. The last three leave its figures. */
	OBSTACLE_METRIC_MISSING,
	OBSTACLE_ONE_LOWER_BOUND,
	OBSTACLE_COSTS_DIFFER,
	OBSTACLE_EMULATED_TIME,
	OBSTACLE_NO_DIRECTION,
	OBSTACLE_ONE_TRIAL,
};

/* What stands in the way of a verdict. */
struct obstacle {
	enum obstacle_kind kind;
	const struct result_cell *cell; /* in which it was found, if in any */
};

/* A cell that is valid in some run before. */
struct compared_cell {
	const struct result_cell *model;         /* from the first such run */
	const struct result_cell **found[SIDES]; /* in each run; NULL where that lacks it */
	char *name;
	char *key; /* the same for its counterparts */
	const char *policy;
	json_t *params;
	struct obstacle obstacle;
};

/* One metric of one cell. */
struct change {
	const struct compared_cell *cell;
	struct move move; /* of the means */
	double delta;
	double low, high;  /* the interval of the move's `change` */
	double confidence; /* of that, if it is not the comparison's; or NAN */
	bool gated;
	struct obstacle obstacle;
	char *reason; /* the obstacle, in words */

	bool is_measured, geometric;
	bool is_judged, moved; /* beyond its noise and the threshold */

	bool decides; /* it is gated and judged, and only then has the rest */
	bool uses_history, history_suffices, few_runs, may_be_worse;
	struct numbers values[SIDES];
	/* If it is inconclusive: what a side needs more of, and how many, or NAN if too many. */
	bool needs[SAMPLE_UNITS];
	double needed;
};

/* The other counters that moved most, in a cell that got worse. */
struct explanation {
	const struct compared_cell *cell;
	const struct change **moved;
	size_t moved_count;
};

/* A fact about the machine or the profile. Either value may be NULL. */
struct difference {
	char *what, *values[SIDES];
};

struct comparison {
	const struct compare_request *request;
	int format;
	struct compared_side sides[SIDES];
	bool shares_a_boot, emulated, strict;
	uint64_t gated;
	double threshold, confidence;

	struct compared_cell *cells;
	size_t cell_count;
	struct change *changes; /* cell by cell */
	size_t change_count;
	struct explanation *explanations;
	size_t explanation_count;
	struct words new_cells;    /* the names of those that are valid only after */
	struct words idle_metrics; /* that --gate names, but that gate in no cell */

	enum change_verdict verdict;
	uint64_t counts[CHANGE_VERDICTS]; /* of the gated changes */
	const struct change *worst;       /* NULL unless one is worse */
	const char *corrupt;              /* the path of a run with corrupt data, or NULL */
	const struct result *failed_run;  /* a run after, that failed a check of its own; or NULL */
	bool has_few_runs;
	bool has_history;     /* enough of it, for some metric that decides */
	bool may_be_worse;    /* some such metric's interval includes a regression */
	bool is_of_two_boots; /* and nothing shows the noise between them */

	/* compare_describe() writes these, and each change's reason. */
	char *finding;
	struct words warnings, missing;
	struct difference *differences;
	size_t difference_count;
};

json_t *comparison_write(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);
enum exit_status comparison_exit_status(const struct comparison *comparison);
