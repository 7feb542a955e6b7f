/* From the raw record to the summary, which every report is drawn from. */
#pragma once

#include "model/metric.h"
#include "model/record.h"

#define EMULATED_NOTICE                                                                            \
	"Times are emulated: this ran in the lab, where counts and bytes are real, but latency, "  \
	"throughput, TLB share and drive life say nothing of hardware."

json_t *summary_build(const struct record *record);
enum exit_status summary_exit_status(const json_t *summary);

/* A cell's entry for a metric, and its median or NAN. */
json_t *summary_metric(const json_t *cell, const char *name);
double summary_median(const json_t *cell, const char *name);
bool summary_cell_valid(const json_t *cell);

/* Cells of one workload and sweep point stand together. This is where the group at `first` ends. */
size_t summary_group_end(const json_t *cells, size_t first);

/* The parts of the summary that have files of their own. Each adds to it. */
void summary_add_findings(json_t *summary);
void summary_add_cliffs(json_t *summary);
void summary_add_stragglers(json_t *cell);
void summary_add_checks(json_t *summary, const json_t *checks);
