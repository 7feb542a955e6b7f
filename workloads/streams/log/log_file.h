/* The lines of a text file or a numpy array, plain or compressed, through one buffer of a fixed
 * size. */
#pragma once

#include "workloads/streams/log/npy.h"

#define LOG_LINE_BYTES_MAX (256 * KIB)

struct log_file {
	struct log_bytes bytes;
	bool is_array;
	struct npy array;
	char *buffer;
	size_t start, end; /* of what is in the buffer and has not been handed out */
	bool at_end, has_bare_returns;
	uint64_t refills; /* since the file's start */
	uint64_t line_number;
};

/* "-" is standard input. The buffer then holds the file's head. Close it even after a failure. */
int log_file_open(struct log_file *file, const char *path, struct error *err);
/* Returns 1 and a line that ends with '\n' and lasts until the next call, or 0 at the end. */
int log_file_line(struct log_file *file, const char **line, struct error *err);
int log_file_rewind(struct log_file *file, struct error *err);
void log_file_close(struct log_file *file);

/* Of a file that has just been opened: whether it is JSON, as a trace of requests is. */
bool log_file_is_json(const struct log_file *file);
/* Blames the error in hand on the line that was last handed out. */
int log_file_blame(const struct log_file *file, struct error *err);
