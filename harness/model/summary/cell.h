/* What the valid trials of one cell came to. A cell is one policy on one workload and sweep point.
 */
#pragma once

#include "model/metrics/metric.h"
#include "model/record/manifest.h"
#include "model/record/trial.h"

struct summary_bucket {
	uint64_t ns, count;
};

struct summary_metric {
	const struct metric *metric; /* it owns one that is a program's own */
	struct numbers values;       /* one for each valid trial, in their order; any may be NAN */
	double median; /* NAN, with a reason, unless there are values and none is NAN */
	char *reason, *method;
	double samples, uncertainty; /* over all trials; NAN where they do not apply */
	bool lower_bound;
	bool emulated; /* it depends on time, and is from the lab */

	/* A percentile of all trials' samples together. Only a P99 keeps the samples. */
	bool has_pooled, has_histogram;
	double pooled;
	struct summary_bucket *buckets; /* rising */
	size_t bucket_count;

	/* A stored summary does not have these. */
	bool lacks_feature; /* it is missing because the cell has no such part */
	enum grain grain;   /* of the floor that it was compared with */
};

/* A stored summary may have only some of the metrics. */
struct summary_metrics {
	struct summary_metric *items;
	size_t count;
};

/* The bytes that each valid trial moved, with its fill and its warm-up. */
struct whole_trial {
	struct numbers demote_bytes, promote_bytes, swap_out_bytes, swap_in_bytes;
};

/* Each figure is the median of the trials', or NAN if this probe's curve has no such axis. */
struct curve_point {
	double threads, load, bandwidth_bytes_per_s, latency_ns;
	bool has_latency;
};

/* The step time of a synchronous job, were each of its workers like this cell. */
struct straggler_projection {
	double workers;
	double step_ns, slowdown; /* NAN, with a reason, if they cannot be projected */
	char *reason;
	bool emulated;

	/* A stored summary does not have these. */
	bool is_behind; /* its fixed rate, so that its steps are not independent draws */
	double measured_steps, needed_steps;
};

struct summary_cell {
	struct cell_facts facts; /* with its knobs as the trials read them back */
	char *workload_id;

	/* One trial that is not valid marks its cell. The figures are those of the valid ones. */
	enum trial_status status;
	char *reason;
	uint64_t trials; /* that were valid */
	bool has_valid_trial;

	bool acted;
	enum answer settled;
	struct flags flags;

	/* Of its first valid trial. */
	char *checksum, *isa, *input_method;
	double checksum_steps;
	struct floor_facts *floor;
	struct locality_facts *locality;
	struct working_set_facts *working_set;
	struct row_class *row_heat; /* where its hot, warm and cold rows were at the end */
	size_t row_heat_count;

	struct summary_metrics metrics;
	struct numbers warmup_steps;
	struct whole_trial whole_trial;
	struct curve_point *curve;
	size_t curve_count;
	struct straggler_projection *projections;
	size_t projection_count;

	/* A stored summary does not have these. */
	bool has_begun;     /* the record has a trial of it, valid or not */
	bool was_cut_off;   /* by the run's death, in a trial that has left only samples */
	size_t shown_trial; /* the place there of its first valid one, or else of its first */
};

extern const struct schema summary_metric_schema, summary_metrics_schema, curve_point_schema,
	summary_cell_schema;

/* Never NULL: if the cell lacks the metric, all in the result is missing, and `metric` is NULL. */
const struct summary_metric *cell_metric(const struct summary_cell *cell, const char *name);

/* One of its program's own, or a built-in one; or NULL. */
const struct metric *cell_find_metric(const struct summary_cell *cell, const char *name);

static inline double cell_median(const struct summary_cell *cell, const char *name)
{
	return cell_metric(cell, name)->median;
}

static inline bool cell_is_valid(const struct summary_cell *cell)
{
	return cell->status == TRIAL_VALID;
}

/* Whether it was meant to run, and is invalid or aborted. */
static inline bool cell_has_failed(const struct summary_cell *cell)
{
	return cell->status != TRIAL_VALID && cell->status != TRIAL_SKIPPED;
}
