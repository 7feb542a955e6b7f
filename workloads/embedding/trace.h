/* The access stream as CSV, with the header step,table,row. */
#pragma once

#include "workloads/embedding/replay.h"

/* The lookups are the replay's or, if that is NULL, the stream's. */
int trace_write(FILE *out, const struct stream *stream, struct replay *replay, uint64_t lookups,
                struct error *err);
