/* What the head of a log says of its tables, for a profile that leaves them unsaid. */
#pragma once

#include "workloads/embedding/log.h"

struct log_shape {
	double *bags; /* for each table */
	size_t table_count;
	uint64_t step_lookups; /* of its first step; 0 in a click log, which has none */
	json_t *identity;      /* what the lookups depend on */
};

/* Call log_shape_free() even after a failure. */
int log_shape_read(struct log_shape *shape, const char *path, const struct log_options *options,
                   struct error *err);
void log_shape_free(struct log_shape *shape);
