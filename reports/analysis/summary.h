/* From the raw record to the summary, which every report is drawn from. */
#pragma once

#include "model/metrics/metric.h"
#include "model/record/record.h"

#define EMULATED_NOTICE                                                                            \
	"Times are emulated: this ran in the lab, where counts and bytes are real, but latency, "  \
	"throughput, TLB share and drive life say nothing of hardware."

json_t *summary_build(const struct record *record);
/* A copy without the host's name and the serials. */
json_t *summary_redacted(const json_t *summary);
enum exit_status summary_exit_status(const json_t *summary);

/* A cell's entry for a metric, and its median or NAN. */
json_t *summary_metric(const json_t *cell, const char *name);
double summary_median(const json_t *cell, const char *name);
bool summary_cell_valid(const json_t *cell);
/* The platform's node with this id, or NULL. */
json_t *summary_node(const json_t *summary, const json_t *id);
/* Whether every cell is a probe, so that there is nothing to say of policies. */
bool summary_only_probes(const json_t *summary);

/* Cells of one workload and sweep point stand together. This is where the group at `first` ends. */
size_t summary_group_end(const json_t *cells, size_t first);

/* A check's value or limit, in its metric's unit or as a ratio. */
struct label summary_check_label(const json_t *check, double value);
/* Sentences for the finding, which the caller frees. The first is NULL if nothing went wrong. */
char *summary_health_headline(const json_t *summary);
