/*
 * From the raw record of one run to the numbers and verdicts of its summary. The texts are left
 * for reports/pages/sentences; run_summarize() does both.
 */
#pragma once

#include "model/record/record.h"
#include "model/summary/summary.h"

/* Overwrites all of `summary`. Free it even after a failure. */
int analyse_run(const struct record *record, struct summary *summary, struct error *err);

/* The least and the greatest of a metric's medians, or NAN. Emulated ones are left out. */
struct span {
	double low, high;
};

struct span span_of_valid_cells(const struct summary *summary, const char *metric);

/* The steps of the analysis, each in a file of its own. Each adds to the summary. */
int summarize_cells(const struct record *record, struct summary *summary, struct error *err);
void measure_slowdowns(struct summary *summary);
void project_stragglers(struct summary *summary);
void judge_metrics(struct summary *summary, const struct manifest *manifest);
void judge_cards(struct summary *summary, const struct manifest *manifest);
void judge_health(struct summary *summary, const struct manifest *manifest);
void judge_device(struct summary *summary);
void find_cliffs(struct summary *summary);
