/* Which metrics decide a comparison, a trend or a fleet's outliers, and what change matters. */
#pragma once

#include "reports/analysis/results.h"

/* The chance of a false alarm over all that is judged together. */
#define GATE_ALPHA 0.05
#define GATE_THRESHOLD_DEFAULT 0.02

struct gate {
	const struct metric **metrics;
	size_t metric_count;
	bool is_default;
	double threshold; /* a fraction */
};

enum change_verdict {
	CHANGE_NOT_COMPARABLE,
	CHANGE_WORSE,
	CHANGE_BETTER,
	CHANGE_SAME,
	CHANGE_INCONCLUSIVE,
	CHANGE_CORRUPT, /* only a whole comparison is */
	CHANGE_VERDICTS,
};

extern const char *const change_verdict_names[CHANGE_VERDICTS];
extern const struct schema change_verdict_schema;

/* How one metric went from one level to another. */
struct move {
	const struct metric *metric;
	double before, after;
	double change; /* as a share of `before`, so it is not finite from 0 */
	enum change_verdict verdict;
};

/* How large it is as a factor, so that a fall to a half is as large as a doubling. From 0: inf. */
static inline double move_size(const struct move *move)
{
	return fabs(log(fabs(move->after / move->before)));
}

/* It is only written. */
extern const struct schema move_schema;

/* The headline metrics. Free it, like any other. */
struct gate gate_default(void);
/* From the text of --gate and --threshold, either of which may be NULL. */
int gate_init(struct gate *gate, const char *names, const char *threshold, struct error *err);
/*
 * Programs' own metrics are known only from their results. The default gate takes each that has a
 * direction, and one from --gate learns the direction of those that it names; the last result's
 * counts.
 */
int gate_take_from_results(struct gate *gate, const struct results *results, struct error *err);
/* The default gate, with the same from one summary. */
struct gate gate_of_summary(const struct summary *summary);
void gate_add(struct gate *gate, const struct metric *metric);
void gate_free(struct gate *gate);

bool gate_names(const struct gate *gate, const char *metric);
/* Whether it judges this metric of this cell: one that it has, and not an emulated time. */
bool gate_covers(const struct gate *gate, const struct summary_cell *cell,
                 const struct metric *metric);
/* The least difference from a baseline that matters. */
double gate_margin(const struct gate *gate, const struct metric *metric, double baseline);
/* Better, worse, same or inconclusive, for the interval of a difference. */
enum change_verdict gate_verdict(const struct metric *metric, double low, double high,
                                 double margin);
/* A move whose difference lies between `low` and `high`, in the metric's own unit. */
struct move gate_judge(const struct gate *gate, const struct metric *metric, double before,
                       double after, double low, double high);

struct range_of_change {
	double low, high;
};

/* Such an interval as shares of `before`, cut to what can be: no figure below 0, no share above 1.
 */
struct range_of_change gate_possible_change(const struct metric *metric, double before, double low,
                                            double high);
