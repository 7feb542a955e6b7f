/*
 * The history of a profile's runs. docs/method/statistics.md has the method, and
 * docs/topics/json-reports.md the fields. A trend points into the results that it was found in.
 */
#pragma once

#include "reports/analysis/gate.h"
#include "reports/analysis/outcome.h"

/* A run that could be read. */
struct night {
	const struct result *result;
	const char *status; /* to show: the run's own, unless its data was corrupt */
	struct outcome outcome;
};

/* A step from one level to another, at the first night of the later. */
struct change_point {
	const struct result_cell *cell;
	struct move move;
	bool has_recovered;  /* it was for the worse, and a later step has undone it */
	double lasting_size; /* the move_size() of as much of it as still stands */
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
	enum exit_status status;
	bool has_enough_nights, worse_than_baseline;
	/* The nights since the latest that could be read. Both are NULL if there are none. */
	const struct night *first_dead, *last_dead;
	uint64_t dead_count;
	/* Recent nights that their own comparison with the present baseline found worse. */
	const struct night *last_alarm; /* or NULL */
	size_t alarm_count;
	double overdue_at_s; /* since 1970: by then there should be another night; or NAN */

	/* Each may be NULL. The first two are the worst that still stand. */
	const struct change_point *worse_step;
	const struct drift *worse_drift;
	const struct change_point *recovered_step;
	size_t standing_count, recovered_count;

	/* trend_describe() writes these. */
	char *finding;
	struct words warnings, stopped;
};

/* A drift from the baseline may be the sum of some steps, which then say more: they have a date. */
static inline bool trend_leads_with_drift(const struct trend *trend)
{
	const struct drift *drift = trend->worse_drift;

	return drift &&
	       (!trend->worse_step || (drift->against == DRIFT_FROM_FIRST_NIGHT &&
	                               move_size(&drift->move) > trend->worse_step->lasting_size));
}

/* The nights' own alarms lead unless a step or a drift accounts for them. */
static inline bool trend_leads_with_alarm(const struct trend *trend)
{
	const struct night *latest = &trend->nights[trend->night_count - 1];

	return trend->last_alarm && !trend->worse_step && !trend->worse_drift &&
	       (!trend->recovered_step || trend->last_alarm == latest);
}

json_t *trend_write(const struct trend *trend);
void trend_free(struct trend *trend);
