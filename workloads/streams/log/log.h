/* Reads the lookups of a trace or a click log, line by line, in a fixed amount of memory. */
#pragma once

#include "base/doc.h"
#include "workloads/streams/log/log_file.h"
#include "workloads/streams/log/log_layout.h"
#include "workloads/streams/stream.h"

struct lookup {
	uint64_t table, row;
};

struct log {
	struct log_file file;
	struct log_layout layout;
	uint8_t kinds[256]; /* of each byte: a digit's value, or what else it is */

	json_t *table_numbers; /* by name, if the layout names tables */

	/* Of the last line. A click log's line has one for each id in its cells. */
	struct lookup *lookups;
	size_t count;
	uint64_t step, table;
	size_t next_listed, listed_count; /* of a trace's line with several rows: see log_next() */

	/* A trace's row of -1 is a pruned index, and no lookup. */
	uint64_t pruned_in_line, pruned_count;
};

/* Call log_close() even after a failure. */
int log_open(struct log *log, const char *path, const struct log_options *options,
             struct error *err);
/*
 * Returns 1 for a click log's next sample or a trace's next lookup, and 0 at the end. A malformed
 * line is an error that has its number.
 */
int log_next(struct log *log, struct error *err);
/* The same for as many lines as make about a thousand lookups. */
int log_next_many(struct log *log, struct error *err);
void log_close(struct log *log);
/* The error for a log that has come to its end without a lookup. */
int log_fail_empty(const struct log *log, struct error *err);

/* Whether a path names a log, as opposed to a profile. */
bool log_recognize(const char *path);
