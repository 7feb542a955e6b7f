/* Gathers the figures that a user's program gives, for the `app` of its worker's facts. */
#pragma once

#include <sys/types.h>

#include "model/record/app_metrics.h"

/* Takes "NAME=VALUE NAME=VALUE ...", from a `metric` line. A later value replaces an earlier one.
 */
int figures_take(json_t *figures, const char *pairs, struct error *err);
/* Applies each pattern to the lines of a file from `offset` on. */
int figures_search(json_t *figures, const struct app_metrics *declared, const char *path,
                   off_t offset, _Atomic uint64_t *pulses, struct error *err);
