/*
 * The metrics of a user's own program, app_NAME. They are in no table, as each run has its own. So
 * whoever keeps one owns it, and two of them are the same metric if they have the same name.
 */
#pragma once

#include "model/metrics/definition.h"

/* Each makes one for the caller to free, or gives NULL if the name cannot be such a metric's. */
struct metric *app_metric_make(const char *name, enum unit unit, enum better better, bool is_timed);
/* As a profile declares it or, if it does not, as a plain number with no direction. */
struct metric *app_metric_of(const struct app_metrics *declared, const char *name);

/* These two pass over NULL and the metrics of the tables, which belong to nobody. */
const struct metric *metric_keep(const struct metric *metric);
void metric_release(const struct metric *metric);
