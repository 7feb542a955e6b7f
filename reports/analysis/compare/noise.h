/* The uncertainty of a change. Trials alone do not show it, as they agree better than boots do. */
#pragma once

#include "reports/analysis/compare/comparison.h"

/* After less before, of one metric of one cell. */
struct measurement {
	double means[SIDES];
	double low, high; /* of the difference, in the metric's own unit */
	struct estimate delta;
	bool is_logarithmic;   /* `delta` is then of the logarithms, and the means are geometric */
	enum sample_unit unit; /* of which more would narrow it */
	double count;          /* of those that a side has */
	bool uses_history, history_suffices, has_few_runs;
};

/* The interval misses with probability `alpha`. The cell must have no obstacle. */
struct measurement noise_measure(const struct comparison *comparison,
                                 const struct compared_cell *cell, const struct metric *metric,
                                 double alpha);
/* The same between the trials of two cells of one run. */
struct measurement noise_measure_trials(const struct numbers *before, const struct numbers *after,
                                        double alpha);
/* How many of its unit a side would need for a verdict, if the change stayed as it is; or NAN. */
double noise_needed(const struct measurement *found, double alpha, double margin);
