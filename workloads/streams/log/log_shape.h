/* What the head of a log says of its tables, for a profile that leaves them unsaid. */
#pragma once

#include "base/schema.h"
#include "workloads/streams/log/log.h"

/* What a log's lookups depend on. It may be terabytes, so it is known by its size and its head. */
struct log_identity {
	char *head; /* a hash */
	uint64_t bytes;
	bool hex, text;
	struct words columns;
};

extern const struct schema log_identity_schema;

struct log_shape {
	double *bags; /* for each table */
	size_t table_count;
	int idle_table; /* of a trace: one that has no lookups, or -1 */
	bool has_steps;
	char *unused_columns; /* or NULL */
	struct log_identity identity;
};

/* Call log_shape_free() even after a failure. */
int log_shape_read(struct log_shape *shape, const char *path, const struct log_options *options,
                   struct error *err);
/* The most samples that a step of a trace's head needs, with these bags for its tables. */
int log_shape_batch(const char *path, const struct log_options *options, const double *bags,
                    size_t table_count, uint64_t *batch, struct error *err);
void log_shape_free(struct log_shape *shape);
