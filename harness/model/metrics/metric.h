/* The built-in metrics: the core table's, and those that the mechanisms bring. app.h has the rest.
 */
#pragma once

#include "base/units.h"
#include "model/metrics/definition.h"
#include "model/metrics/evaluation.h"

/* The first after NULL, and NULL after the last. It is the order of summaries and of CSV. */
const struct metric *metric_next(const struct metric *metric);

#define for_each_metric(item)                                                                      \
	for (const struct metric *(item) = metric_next(NULL); (item); (item) = metric_next(item))

/* In any case. NULL if there is none. */
const struct metric *metric_find(const char *name);

/* The value over a trial's measured window, or NAN with a reason. */
double metric_of_trial(const struct metric *metric, const struct manifest *manifest,
                       const struct trial *trial, struct evaluation *evaluation);
/* A metric that needs only counters, by name, between any two readings. */
double metric_over(const char *name, const struct manifest *manifest, const json_t *from,
                   const json_t *to);

extern const struct schema metric_unit_schema;

const char *metric_unit_name(const struct metric *metric);
struct label metric_label(const struct metric *metric, double value);
/* "1.2 to 3.4", or one figure if both read the same. The caller frees it. */
char *metric_range_text(const struct metric *metric, double low, double high);
