/* A resolved embedding workload: all that its access stream and its arithmetic depend on. */
#pragma once

#include "base/doc.h"

/* Raise this with any change to the stream, the initial contents or the arithmetic. */
#define EMBEDDING_GENERATOR_VERSION 1

/* Rows used 1, 2, 3-4, 5-8, ... 16385-32768, and more times in a window. */
#define REUSE_BINS 17
#define REUSE_WINDOW_DEFAULT 4000000

#define EMBEDDING_TABLES_MAX 65536
#define EMBEDDING_ROW_BITS 46

enum distribution {
	DISTRIBUTION_UNIFORM,
	DISTRIBUTION_ZIPF,
	DISTRIBUTION_REUSE,
	DISTRIBUTION_TRACE,
};

enum optimizer {
	OPTIMIZER_SGD,
	OPTIMIZER_ADAGRAD,
	OPTIMIZER_ADAM,
};

/* What each of a seed's independent random sequences is for. */
enum purpose {
	PURPOSE_STREAM,
	PURPOSE_CONTENTS,
	PURPOSE_LABELS,
	PURPOSE_DIRECTION,
};

struct lookup {
	uint64_t table, row;
};

struct table {
	uint64_t rows, bag;
	uint64_t first_row;  /* rows in the tables before this one */
	uint64_t first_slot; /* lookups that a sample makes in them */
};

struct embedding_spec {
	uint64_t seed, dim, batch;
	enum optimizer optimizer;
	double update_ratio;
	enum distribution distribution;
	double alpha;
	double reuse_shares[REUSE_BINS]; /* they add up to 1 */
	uint64_t reuse_window;
	bool packed;
	uint64_t phase_steps; /* 0: the hot rows never change */
	double drift;
	struct table *tables;
	size_t table_count;
	uint64_t rows, sample_lookups; /* over all tables */
};

/* A row is stored as its weights, followed by its optimizer state. */
static inline uint64_t embedding_row_floats(uint64_t dim, enum optimizer optimizer)
{
	return optimizer == OPTIMIZER_ADAM      ? 3 * dim
	       : optimizer == OPTIMIZER_ADAGRAD ? dim + 1
	                                        : dim;
}

/* Tables are trained a few at a time, so that their gradients and updates take about this much. */
static inline double embedding_pass_bytes(const struct embedding_spec *spec)
{
	return 4.0 * (1 << 20) +
	       0.005 * (double)(spec->rows * embedding_row_floats(spec->dim, spec->optimizer) *
	                        sizeof(float));
}

/* What the trainer's buffers take at most, with a second reader of any log for looking ahead. */
double embedding_scratch_bytes(const struct embedding_spec *spec, uint64_t threads);

void embedding_spec_add_table(struct embedding_spec *spec, uint64_t rows, uint64_t bag);

/* The "data" of a workload's spec. Only what is in use is written. */
json_t *embedding_spec_to_json(const struct embedding_spec *spec);
void embedding_spec_from_json(struct embedding_spec *spec, const json_t *data);
void embedding_spec_free(struct embedding_spec *spec);
