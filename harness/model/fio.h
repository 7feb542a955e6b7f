/* A job for fio, as a workload or as background load: its keys, its command line and its output. */
#pragma once

#include "base/schema.h"

enum fio_pattern {
	FIO_READ,
	FIO_WRITE,
	FIO_RANDREAD,
	FIO_RANDWRITE,
	FIO_RANDRW,
	FIO_CALIBRATE,
};

struct fio_options {
	char *type;
	int pattern;
	uint64_t bytes, max_bytes, block_bytes, queue, threads, rate_bytes, duration_ns;
};

/* As a workload's table. Background load has the same keys, but the first and the last. */
extern const struct option_row fio_options[];

struct fio_job {
	enum fio_pattern pattern;
	uint64_t file_bytes, block_bytes, queue, threads;
	uint64_t rate_bytes_per_s; /* 0: no limit */
};

extern const struct schema fio_job_schema;

struct fio_job fio_job_resolve(const struct fio_options *options);
const char *fio_pattern_name(enum fio_pattern pattern);

static inline bool fio_job_writes(const struct fio_job *job)
{
	return job->pattern != FIO_READ && job->pattern != FIO_RANDREAD;
}

/*
 * fio gets its file as its descriptor 3, so no path of the user's meets its quoting rules. A job
 * runs for `duration_ns`; a calibration writes the file once.
 */
int fio_job_command(const struct fio_job *job, uint64_t duration_ns, struct words *argv,
                    struct error *err);

/*
 * Fills "iops", "bytes_per_s", "write_bytes" and, where there are any, "read_p99_ns" and
 * "write_p99_ns". What fio said beside its JSON becomes "diagnostic", or the reason for a failure.
 */
int fio_parse(const char *output, json_t *result, struct error *err);
