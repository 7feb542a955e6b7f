/* The embedding workload's own part of a spec. */
#pragma once

#include "model/workload_spec.h"
#include "workloads/embedding/kernels.h"
#include "workloads/streams/generator.h"
#include "workloads/streams/replay.h"

/* Raise this with any change to the stream, the initial contents or the arithmetic. */
#define EMBEDDING_GENERATOR_VERSION 1
#define EMBEDDING_ROW_BITS 46

/* What the seed's other independent random sequences are for. */
enum {
	SEQUENCE_CONTENTS = GENERATOR_SEQUENCE + 1,
	SEQUENCE_LABELS,
	SEQUENCE_DIRECTION,
};

/* What is not in use is NAN, 0 or NULL, and so no part of the workload's identity. */
struct embedding_spec {
	uint64_t version, dim;
	enum optimizer optimizer;
	struct numbers rows, bags; /* of each table; the shape's tables are made from these */
	struct stream_shape shape;
	struct generator_spec generator;
	struct replay_spec replay;

	enum isa isa;
	uint64_t prefetch;
};

extern const struct schema embedding_spec_schema;

void embedding_spec_add_table(struct embedding_spec *spec, uint64_t rows, uint64_t bag);
/* It gives any stream a reuse_window to be measured by. */
void embedding_spec_read(struct embedding_spec *spec, const struct workload_spec *workload);
/* The same for one that may come from a stored result, and so be incomplete. */
int embedding_spec_read_recorded(struct embedding_spec *spec, const struct workload_spec *workload,
                                 struct error *err);
void embedding_spec_free(struct embedding_spec *spec);

/* Its stream, not yet open. */
struct stream embedding_stream(const struct embedding_spec *spec);

/* A row is stored as its weights, followed by its optimizer state. */
static inline uint64_t embedding_row_floats(const struct embedding_spec *spec)
{
	return spec->optimizer == OPTIMIZER_ADAM      ? 3 * spec->dim
	       : spec->optimizer == OPTIMIZER_ADAGRAD ? spec->dim + 1
	                                              : spec->dim;
}

static inline uint64_t embedding_row_bytes(const struct embedding_spec *spec)
{
	return embedding_row_floats(spec) * sizeof(float);
}

/* Tables are trained a few at a time, so that their gradients and updates take about this much. */
static inline double embedding_pass_bytes(const struct embedding_spec *spec)
{
	return 4.0 * MIB + 0.005 * (double)(spec->shape.items * embedding_row_bytes(spec));
}

/* Whether a step is large enough to gain from the early updates that train.h describes. */
bool embedding_may_update_early(const struct embedding_spec *spec, uint64_t threads);
/* What the trainer's buffers take for one sample of one table. */
uint64_t embedding_sample_bytes(const struct embedding_spec *spec, size_t table, uint64_t threads);

/* Its scratch is the trainer's buffers at most, with a second reader of any log for looking ahead.
 */
struct workload_step embedding_step(const struct embedding_spec *spec, uint64_t threads);
