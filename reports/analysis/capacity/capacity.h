/* What `tierbench capacity` finds: curves, the sizes to buy, and how a result bears them out. */
#pragma once

#include "model/prediction.h"
#include "model/profile/capacity_section.h"
#include "model/summary/cell.h"

#define DAYS_A_YEAR 365.25

/* What is asked. What is not known is NAN. */
struct capacity_question {
	char *subject; /* the profile's name */
	uint64_t fast_bytes, slow_bytes;
	bool is_fast_of_this_machine; /* no size was given */
	double lookups_per_s, endurance_bytes, drive_bytes;
	const char *rate_source;
	struct model_costs costs;
	struct capacity_section options;
};

/* Predictions along the slow tier's size, for one size of DRAM. */
struct capacity_curve {
	uint64_t fast_bytes;
	struct prediction *points;
	size_t point_count;
};

/* The answer for one way of managing memory. */
struct forecast {
	const struct predictor *predictor;
	const char *model;
	struct known_error known_error;
	double evidence_bytes;
	uint64_t overhead_bytes;
	struct words cautions;

	struct prediction at; /* the sizes in the question */
	struct capacity_curve curve, *other_curves;
	size_t other_curve_count;

	double max_slowdown, min_hit_share,
		min_life_days;          /* as given or by default; NAN if they cannot be judged */
	struct prediction *recommended; /* NULL if no sizes meet the limits; and then: */
	struct prediction *closest;     /* with the most memory that is allowed */
	struct prediction *with_more_fast;              /* the least DRAM that would do, or NULL */
	bool misses_slowdown, misses_hits, misses_life; /* at `closest` */
};

struct traffic_figures {
	double fast_share, ssd_share, refill_bytes, write_bytes, slowdown, hit_share;
};

/* A cell of a result, beside the prediction for its workload and sizes. */
struct measured_point {
	char *cell, *policy;
	const char *model;
	uint64_t fast_bytes, slow_bytes;
	bool is_settled;
	bool is_of_the_curves; /* it has their workload */
	struct traffic_figures measured, predicted;
	double refill_error, write_error; /* predicted over measured, less 1 */
};

struct capacity {
	struct capacity_question question;
	uint64_t data_bytes;
	struct forecast *forecasts; /* the first is the one that is recommended from */
	size_t forecast_count;
	struct measured_point *measured;
	size_t measured_count;
	char *check_command; /* or NULL */
	char *headline;
};

/* A prediction with its slowdown, drive life and price. The caller frees its `obstacle`. */
struct prediction capacity_predict(const struct capacity_question *question,
                                   const struct predictor *predictor, uint64_t fast_bytes,
                                   uint64_t slow_bytes);
/* Finds the predictor for the cell's policy among those of its workload. */
void capacity_add_measured(struct capacity *capacity, const struct summary_cell *cell,
                           const struct predictors *predictors, bool is_of_the_curves);
/* After any measured points. The predictors must outlast `capacity`. */
void capacity_forecast(struct capacity *capacity, const struct predictors *predictors,
                       size_t first);

/* Where a measured point lies on the curves: the slow tier that gives the same total; or NAN. */
double capacity_measured_at(const struct capacity *capacity, const struct measured_point *point);

json_t *capacity_write(const struct capacity *capacity);
void capacity_free(struct capacity *capacity);
