/*
 * Requests from a file of JSON lines, as Mooncake's traces have them:
 *
 *	{"timestamp": 27482, "input_length": 1100, "output_length": 52, "hash_ids": [46, 47, 48]}
 *
 * At its end it starts again with ids of its own, so that no pass finds the blocks of another.
 */
#pragma once

#include "base/schema.h"
#include "workloads/streams/requests/requests.h"

/* What one pass over a trace holds. */
struct request_survey {
	uint64_t requests, blocks, most_blocks;
	uint64_t span_ns; /* from the first request to the last; 0 if they have no times */
	char *hash;       /* of all its ids and lengths */
};

extern const struct schema request_survey_schema;

/* Its spec is the path. */
extern const struct stream_type request_trace_stream;

/* Reads all of it, and so finds any malformed line. The caller frees `survey` by its schema. */
int request_trace_survey(const char *path, struct request_survey *survey, struct error *err);

struct log_file;

/* For reading one pass, even from a pipe. Start it zeroed but for `file`. */
struct request_reader {
	struct request request;
	struct log_file *file;
	uint64_t tokens; /* 0 if the line does not say */
	double time_ms;  /* NAN likewise */
};

/* Returns 1 for a request, and 0 at the end. */
int request_reader_next(struct request_reader *reader, struct error *err);
void request_reader_free(struct request_reader *reader);

/* Writes the request at which any stream of requests stands, as a line of a trace. */
void request_trace_print(FILE *out, const struct stream *stream, uint64_t block_tokens);
