#include "workloads/embedding/spec.h"

#include "workloads/embedding/repeats.h"

#include "workloads/streams/reuse.h"

/* The rows that a thread updates in a step. Less than this stays in the CPU's cache anyway. */
#define EARLY_THREAD_BYTES_MIN MIB
#define READER_BYTES 1e6 /* of a log that is replayed */

static const char *const distributions[] = { "uniform", "zipf", "reuse", "trace" };
static const char *const optimizers[] = { "sgd", "adagrad", "adam" };
static const char *const layouts[] = { [HOT_PACKED] = "packed" };
static const struct schema distribution_schema = SCHEMA_ENUM(distributions);
static const struct schema optimizer_schema = SCHEMA_ENUM(optimizers);
static const struct schema layout_schema = SCHEMA_ENUM(layouts);

#define SCHEMA_OWNER struct embedding_spec
const struct schema embedding_spec_schema =
	SCHEMA(FIELD_OF("isa", isa, isa_schema), FIELD(prefetch),
               FIELD_AS("data.generator", version), FIELD_AS("data.seed", generator.seed),
               FIELD_AS("data.dim", dim), FIELD_AS("data.batch", shape.batch),
               FIELD_OF("data.optimizer", optimizer, optimizer_schema),
               FIELD_AS("data.update_ratio", shape.update_ratio),
               FIELD_OF("data.distribution", generator.distribution, distribution_schema),
               FIELD_AS("data.alpha", generator.alpha, .optional = true),
               FIELD_AS("data.reuse_window", generator.reuse_window, .optional = true),
               FIELD_AS("data.reuse_shares", generator.reuse_shares, .optional = true),
               FIELD_OF("data.layout", generator.layout, layout_schema, .optional = true),
               FIELD_AS("data.phase_steps", generator.phase_steps, .optional = true),
               FIELD_AS("data.drift", generator.drift, .optional = true),
               FIELD_AS("data.rows", rows), FIELD_AS("data.bag", bags),
               FIELD_POINTER("data.trace", replay.identity, log_identity_schema, .optional = true),
               FIELD_AS("paths.trace", replay.path, .optional = true));
#undef SCHEMA_OWNER

void embedding_spec_add_table(struct embedding_spec *spec, uint64_t rows, uint64_t bag)
{
	*APPEND(spec->rows.items, spec->rows.count) = (double)rows;
	*APPEND(spec->bags.items, spec->bags.count) = (double)bag;
	stream_shape_add_table(&spec->shape, rows, bag);
}

void embedding_spec_read(struct embedding_spec *spec, const struct workload_spec *workload)
{
	schema_read(&embedding_spec_schema, workload->whole, spec);
	spec->generator.reuse_window = spec->generator.reuse_window ?: REUSE_WINDOW_DEFAULT;
	for (size_t t = 0; t < spec->rows.count; t++)
		stream_shape_add_table(&spec->shape, (uint64_t)spec->rows.items[t],
		                       (uint64_t)spec->bags.items[t]);
}

static bool are_counts(const struct numbers *numbers, size_t count, double most)
{
	for_each(number, numbers->items, numbers->count)
		if (!(*number >= 1 && *number <= most))
			return false;
	return count && numbers->count == count;
}

int embedding_spec_read_recorded(struct embedding_spec *spec, const struct workload_spec *workload,
                                 struct error *err)
{
	const struct generator_spec *generator = &spec->generator;
	bool is_whole;

	schema_read(&embedding_spec_schema, workload->whole, spec);
	is_whole = spec->version == EMBEDDING_GENERATOR_VERSION && spec->dim && spec->shape.batch &&
	           workload->threads && spec->shape.update_ratio >= 0 &&
	           are_counts(&spec->rows, spec->bags.count, 0x1p46) &&
	           are_counts(&spec->bags, spec->rows.count, 65536) &&
	           (generator->distribution != DISTRIBUTION_ZIPF || generator->alpha >= 0) &&
	           (generator->distribution != DISTRIBUTION_REUSE ||
	            generator->reuse_shares.count == REUSE_BINS) &&
	           (generator->distribution != DISTRIBUTION_TRACE ||
	            (spec->replay.path && spec->replay.identity));
	schema_free(&embedding_spec_schema, spec);
	if (!is_whole)
		return fail_input(err, "the result's record of the workload is damaged, or is from "
		                       "another version of tierbench");
	embedding_spec_read(spec, workload);
	return 0;
}

void embedding_spec_free(struct embedding_spec *spec)
{
	free(spec->shape.tables);
	schema_free(&embedding_spec_schema, spec);
}

struct stream embedding_stream(const struct embedding_spec *spec)
{
	if (spec->generator.distribution == DISTRIBUTION_TRACE)
		return (struct stream){ &replayed_stream, &spec->shape, &spec->replay };
	return (struct stream){ &generated_stream, &spec->shape, &spec->generator };
}

bool embedding_may_update_early(const struct embedding_spec *spec, uint64_t threads)
{
	return (double)stream_step_lookups_max(&spec->shape) * spec->shape.update_ratio *
	               (double)embedding_row_bytes(spec) >=
	       (double)threads * EARLY_THREAD_BYTES_MIN;
}

uint64_t embedding_sample_bytes(const struct embedding_spec *spec, size_t table, uint64_t threads)
{
	/* An update before and after sorting, and its position. */
	uint64_t lookup_bytes = 2 * sizeof(struct update) + sizeof(uint32_t);

	/* Its row, whether that changes and whether it is repeated. */
	if (embedding_may_update_early(spec, threads))
		lookup_bytes += sizeof(void *) + 2 * sizeof(bool) + REPEATS_LOOKUP_BYTES;
	/* A gradient with the mean of its squares, and the size of the bag. */
	return (spec->dim + 2) * sizeof(float) + spec->shape.tables[table].bag * lookup_bytes;
}

static double scratch_bytes(const struct embedding_spec *spec, uint64_t threads)
{
	const struct stream_shape *shape = &spec->shape;
	uint64_t replayed_sample_bytes = 8 * shape->sample_lookups + 12 * shape->table_count;
	double all = 0, largest = 0, replays = 0;

	if (spec->generator.distribution == DISTRIBUTION_TRACE)
		replays = 2 * (READER_BYTES + (double)shape->batch * (double)replayed_sample_bytes);
	for (size_t t = 0; shape->update_ratio > 0 && t < shape->table_count; t++) {
		double bytes =
			(double)shape->batch * (double)embedding_sample_bytes(spec, t, threads);

		all += bytes;
		largest = fmax(bytes, largest);
	}
	/* A thread takes a bag whole, with some three words for each of its lookups. */
	return replays + (double)(threads * shape->largest_bag * 3 * sizeof(void *)) +
	       fmin(all, fmax(largest, embedding_pass_bytes(spec)));
}

struct workload_step embedding_step(const struct embedding_spec *spec, uint64_t threads)
{
	return (struct workload_step){
		.lookups = (double)stream_step_lookups_max(&spec->shape),
		.lookup_bytes = (double)embedding_row_bytes(spec),
		.writes = spec->shape.update_ratio > 0,
		.scratch_bytes = scratch_bytes(spec, threads),
	};
}
