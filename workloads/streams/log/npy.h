/*
 * A numpy array (.npy) of one or two dimensions, given as the lines of a CSV file so that one
 * parser serves both. The format is that of numpy.lib.format, versions 1 to 3.
 */
#pragma once

#include "workloads/streams/log/log_bytes.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_BYTES 6

struct npy {
	uint64_t rows, columns, next_row;
	char kind;    /* 'i', 'u' or 'f' */
	size_t width; /* of a value, in bytes */
	bool is_big_endian;
	bool is_by_column; /* Fortran's order, which a pandas frame's array has */
	uint64_t data_offset;
};

/* Reads the header. The caller has already read the magic. */
int npy_start(struct npy *npy, struct log_bytes *bytes, struct error *err);
/* Writes whole lines that are sure to fit `room`, and returns their length. It may be 0. */
ssize_t npy_read_lines(struct npy *npy, struct log_bytes *bytes, char *into, size_t room,
                       struct error *err);
