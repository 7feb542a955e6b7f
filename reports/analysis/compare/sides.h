/* Which cells belong to each side of a comparison, and which of them are counterparts. */
#pragma once

#include "reports/analysis/compare/comparison.h"

/* Whether the sides were chosen by policy or by sweep point, and so may differ in those. */
static inline bool compare_chooses_cells(const struct compare_request *request)
{
	return request->policies[BEFORE] || request->points[BEFORE];
}

/* Whether a cell of one of a side's runs belongs to that side. */
bool compare_side_has(const struct compare_request *request, enum side side,
                      const struct result_cell *cell);
/* A text that is the same for counterparts. The caller frees it. */
char *compare_counterpart_key(const struct compare_request *request,
                              const struct result_cell *cell);
/* Whether the sides' points differ in more than a policy's keys, and so may be other workloads. */
bool compare_varies_workload(const struct compare_request *request);
