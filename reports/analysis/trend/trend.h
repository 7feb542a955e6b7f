/*
 * The history of a profile's runs. docs/nightly.md has the method and the fields. A trend points
 * into the results that it was found in.
 */
#pragma once

#include "reports/analysis/gate.h"

/* A run that could be read. */
struct night {
	const struct result *result;
	const char *status; /* to show: the run's own, unless its data was corrupt */
};

/* A step from one level to another, at the first night of the later. */
struct change_point {
	const struct result_cell *cell;
	struct move move;
	uint64_t night;
	const char *run, *kernel, *previous_run, *previous_kernel;
};

enum drift_origin {
	DRIFT_FROM_FIRST_NIGHT,
	DRIFT_FROM_BASELINE,
	DRIFT_ORIGINS,
};

extern const char *const drift_origin_names[DRIFT_ORIGINS];

struct drift {
	const struct result_cell *cell;
	struct move move;
	enum drift_origin against;
	bool has_interval;
	double low, high; /* of the move's `change` */
};

/* It lasts from that night until the next level. */
struct level {
	uint64_t night;
	double value;
};

/* One gated metric of one cell, in the nights that ran one workload. */
struct series {
	const struct result_cell *cell; /* of the latest night that has the metric */
	size_t latest;                  /* that night */
	const struct metric *metric;
	struct numbers values; /* for each night; NAN where there is none */
	struct level *levels;  /* none if there are too few nights, or a slope fits better */
	size_t level_count;
	bool has_baseline;
	struct drift baseline;

	bool has_other_workloads, is_unlike_baseline;
	const struct result *stopped_at; /* from which on it has no figure; or NULL */
	bool is_expected;                /* the baseline has it, or the latest night has its cell */
};

struct wear {
	uint64_t nights_unknown;
	double written_bytes, endurance_bytes; /* of all drives; or NAN */
};

struct trend {
	int format;
	struct night *nights, *skipped; /* oldest first */
	size_t night_count, skipped_count;
	struct words hosts;
	struct wear wear;

	struct series *series;
	size_t series_count;
	struct change_point *change_points;
	size_t change_point_count;
	struct drift *drifts;
	size_t drift_count;

	enum verdict verdict;
	bool has_enough_nights, worse_than_baseline, ends_corrupt;
	const struct change_point *worse_step; /* the latest, or NULL */
	const struct drift *worse_drift;       /* the first, or NULL */

	/* trend_describe() writes these. */
	char *finding;
	struct words warnings, stopped;
};

json_t *trend_write(const struct trend *trend);
void trend_free(struct trend *trend);
