/* Two sets of runs, compared metric by metric. docs/comparing.md has the method and the fields. */
#pragma once

#include "reports/results.h"

enum {
	BEFORE,
	AFTER,
	SIDES
};

struct compare_request {
	json_t *runs[SIDES]; /* arrays of summaries */
	const char *names[SIDES];
	json_t *history; /* runs whose noise stands for that between the sides, or NULL */
	const struct gate *gate;
	bool of_policies; /* each side has one policy's cells, of the same runs */
	bool is_strict, keeps_histograms;
};

json_t *compare_build(const struct compare_request *request);
enum exit_status compare_exit_status(const json_t *comparison);

/* In differences.c: adds what differs between the sides' kernels, knobs, hardware and profiles. */
void compare_add_differences(json_t *comparison, const struct compare_request *request);

/* In conclude.c: adds the warnings, the explanations, the verdict and the finding. */
void compare_conclude(json_t *comparison, const struct compare_request *request);

/* In noise.c. */

/* What one value of a side's sample is: trial, run or boot. */
const char *compare_unit(const json_t *runs);
size_t compare_boots(const json_t *runs);
bool compare_share_a_boot(const struct compare_request *request);

/* After less before, of one metric of one cell. */
struct change {
	double means[SIDES];
	struct estimate delta;
	const char *unit;    /* of which more would narrow it */
	double count;        /* of those that a side has */
	bool is_logarithmic; /* `delta` is then of the logarithms, and the means are geometric */
	bool uses_history, history_suffices, has_few_runs;
};

/* The variance of one run's mean, over its square; NAN with too little history. Only reboots show
 * the noise between boots. */
struct estimate compare_history_noise(const struct compare_request *request, const char *key,
                                      const struct metric *metric, bool needs_reboots);
struct change compare_measure(const struct compare_request *request, const char *key,
                              const struct metric *metric, double alpha);
/* The interval's low end for a sign of -1, and its high end for 1, in the metric's own unit. */
double compare_bound(const struct change *change, double alpha, int sign);
/* How many of its unit a side would need for a verdict, if the change stayed as it is; or NAN. */
double compare_needed(const struct change *change, double alpha, double margin);
