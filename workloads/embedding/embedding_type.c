/* The embedding workload's keys, and how they resolve into tables. */
#include "base/units.h"
#include "workloads/embedding/spec.h"
#include "workloads/input/spec.h"
#include "workloads/streams/reuse.h"
#include "workloads/types.h"

#define SIZE_DEFAULT (256 * MIB)
#define SIZE_MAX_BYTES 0x1p52
#define STEP_LOOKUPS_MAX 0x1p31

/*
 * The share of lookups by reuse in fbgemm_t856_bs65536, the first of the synthetic traces that Meta
 * matched to its production workloads: facebookresearch/dlrm_datasets (MIT licence),
 * embedding_bag/2021/locality_stats.txt.
 */
#define META_REUSE_SHARES                                                                          \
	"0.069, 0.044, 0.068, 0.101, 0.121, 0.104, 0.073, 0.058, 0.052, 0.050, 0.049, 0.048, "     \
	"0.048, 0.043, 0.031, 0.023, 0.019"

struct embedding_options {
	char *type, *trace;
	struct words trace_columns;
	struct amount size;
	uint64_t tables, dim, batch, batch_per_thread, reuse_window, threads, prefetch,
		access_sample, phase_steps, compute_ns;
	struct input_options input;
	struct numbers rows, bag, reuse_shares;
	double alpha, update_ratio, drift, slow_start, rate;
	int distribution, trace_ids, layout, optimizer, huge_pages, isa;
};

#define AT(field) offsetof(struct embedding_options, field)

static const struct option_row options[] = {
	WORKLOAD_TYPE_OPTION("embedding"),
	{ "size", OPTION_AMOUNT, AT(size),
	  .help = "The total size of the tables, including optimizer state: a size, or a "
	          "percentage of fast + slow. Default: set by workload.rows, or else 256MiB",
	  .min = 1, .max = SIZE_MAX_BYTES },
	{ "tables", OPTION_COUNT, AT(tables),
	  .help = "The number of tables. Default: the number of entries in workload.rows or "
	          "workload.bag",
	  .min = 1, .max = STREAM_TABLES_MAX },
	{ "rows", OPTION_COUNTS, AT(rows),
	  .help = "The number of rows in each table. If workload.size is set, these are only "
	          "proportions. Default: equal tables",
	  .min = 1, .max = 1e13 },
	{ "dim", OPTION_COUNT, AT(dim), "128", .help = "The number of 32-bit floats in a row",
	  .min = 1, .max = 16384 },
	{ "batch", OPTION_COUNT, AT(batch), "512",
	  .help = "The number of training samples per step, over all threads", .min = 1, .max = 1e8,
	  .rival = "batch_per_thread" },
	{ "batch_per_thread", OPTION_COUNT, AT(batch_per_thread),
	  .help = "The number of training samples per step for each thread, instead of "
	          "workload.batch",
	  .min = 1, .max = 1e8, .rival = "batch" },
	{ "bag", OPTION_COUNTS, AT(bag), "1",
	  .help = "Lookups per training sample in each table: one number for all tables, or one "
	          "per table",
	  .min = 1, .max = 65536 },
	{ "distribution", OPTION_CHOICE, AT(distribution), "zipf",
	  .help = "How the rows to look up are chosen: uniformly, by a Zipf law, to match "
	          "workload.reuse_shares, or from a trace file",
	  .choices = "uniform, zipf, reuse, trace" },
	{ "alpha", OPTION_REAL, AT(alpha), "0.9",
	  .help = "For zipf: the skew. The k-th most popular row is chosen in proportion to "
	          "k^-alpha",
	  .max = 100 },
	{ "reuse_shares", OPTION_REALS, AT(reuse_shares), META_REUSE_SHARES,
	  .help = "For reuse: the shares of lookups that go to rows used 1, 2, 3-4, 5-8, ... times "
	          "within workload.reuse_window. The default is from Meta's published traces",
	  .max = 1 },
	{ "reuse_window", OPTION_COUNT, AT(reuse_window), "4M",
	  .help = "For reuse: the number of lookups, over all tables, within which reuse is "
	          "counted",
	  .min = 1, .max = 4e9 },
	{ "trace", OPTION_TEXT, AT(trace),
	  .help = "For trace: the file to replay, which is a click log or the output of 'tierbench "
	          "trace export'" },
	{ "trace_columns", OPTION_WORDS, AT(trace_columns),
	  .help = "The columns of a click log that hold ids, such as C1, C5-C9 or 15-40. Default: "
	          "the 26 categorical columns of a Criteo log" },
	{ "trace_ids", OPTION_CHOICE, AT(trace_ids), "auto",
	  .help = "How a click log's ids are written. auto guesses from the first 256 KiB",
	  .choices = LOG_IDS_CHOICES },
	{ "layout", OPTION_CHOICE, AT(layout), "scattered",
	  .help = "For zipf and reuse: whether the hot rows are scattered over each table, or "
	          "packed together at its start",
	  .choices = "scattered, packed" },
	{ "phase_steps", OPTION_COUNT, AT(phase_steps),
	  .help = "For zipf and reuse: the hot set changes after this many steps. Default: never",
	  .max = 1e12 },
	{ "drift", OPTION_REAL, AT(drift), "100%",
	  .help = "The share of the hot set that is replaced every workload.phase_steps",
	  .max = 1 },
	{ "slow_start", OPTION_REAL, AT(slow_start),
	  .help = "The share of each table that starts in the slow tier, counted from its first "
	          "row. With layout = packed, those are the hot rows. Default: none",
	  .max = 1 },
	{ "rate", OPTION_REAL, AT(rate),
	  .help = "A fixed rate, in steps per second. Each step is timed from when it was due to "
	          "start. Default: 0, for as fast as possible",
	  .max = 1e7 },
	{ "compute", OPTION_DURATION, AT(compute_ns),
	  .help = "How long the host waits in each step, to stand for an accelerator's "
	          "computation. Default: no wait",
	  .max = 3600 * NS_PER_S },
	INPUT_OPTIONS(AT(input)),
	{ "update_ratio", OPTION_REAL, AT(update_ratio), "1",
	  .help = "The share of lookups that also update their row", .max = 1 },
	{ "optimizer", OPTION_CHOICE, AT(optimizer), "sgd",
	  .help = "The optimizer, which decides how much state an update writes. sgd has none, "
	          "adagrad has one value per row, and adam has two per weight",
	  .choices = "sgd, adagrad, adam" },
	{ "threads", OPTION_COUNT, AT(threads), "auto",
	  .help = "The number of threads. auto means one per core of the fast nodes", .min = 1,
	  .max = WORKLOAD_THREADS_MAX, .allows_auto = true },
	{ "huge_pages", OPTION_CHOICE, AT(huge_pages), "no",
	  .help = "Whether the tables use transparent huge pages. system follows the kernel's "
	          "setting",
	  .choices = "no, yes, system" },
	ISA_OPTION(AT(isa)),
	{ "prefetch", OPTION_COUNT, AT(prefetch), "16",
	  .help = "How many rows ahead to prefetch. 0 turns prefetching off", .max = 256 },
	{ "access_sample", OPTION_COUNT, AT(access_sample), "512",
	  .help = "One lookup in this many is timed individually, for the access latency "
	          "percentiles",
	  .min = 1, .max = 1e9 },
	{ 0 },
};

static double item_for(const struct numbers *list, size_t table)
{
	return list->count ? list->items[list->count == 1 ? 0 : table] : 1;
}

static int check_length(const struct numbers *list, const char *key, uint64_t tables,
                        const struct settings *settings, struct error *err)
{
	if (list->count <= 1 || (list->count == tables && tables <= STREAM_TABLES_MAX))
		return 0;
	(void)fail_input(err, "%s lists %zu numbers for %zu tables", key, list->count,
	                 (size_t)tables);
	(void)with_remedy(err,
	                  "give one number, or one for each table, with no commas inside a number");
	return settings_blame(settings, key, err);
}

static int make_tables(const struct embedding_options *given, const struct settings *settings,
                       uint64_t memory_bytes, struct embedding_spec *spec, struct error *err)
{
	uint64_t count =
		given->tables ?: MIN(MAX(given->rows.count, given->bag.count), STREAM_TABLES_MAX);
	uint64_t row_bytes = embedding_row_bytes(spec);
	uint64_t bytes = given->size.given ? amount_of(&given->size, memory_bytes) : SIZE_DEFAULT;
	double weight_left = 0;
	uint64_t rows = bytes / row_bytes;

	TRY(check_length(&given->rows, "rows", count, settings, err));
	TRY(check_length(&given->bag, "bag", count, settings, err));
	for (size_t t = 0; t < count; t++)
		weight_left += item_for(&given->rows, t);
	if (given->rows.count && !given->size.given)
		rows = (uint64_t)weight_left;
	if (rows < count) {
		(void)fail_input(err, "%s is less than one row for each table",
		                 units_bytes((double)bytes).text);
		(void)with_remedy(err, "use at least %s",
		                  units_bytes((double)(count * row_bytes)).text);
		return settings_blame(settings, "size", err);
	}
	if (rows >> EMBEDDING_ROW_BITS || (double)rows * (double)row_bytes > SIZE_MAX_BYTES) {
		(void)fail_input(err, "the tables are too large to address");
		(void)with_remedy(err, "use at most 4 PiB and 2^%d rows", EMBEDDING_ROW_BITS);
		return settings_blame(settings, given->size.given ? "size" : "rows", err);
	}
	/* Each takes its share of what is left, so the total is exact and none is empty. */
	for (size_t t = 0; t < count; t++) {
		double weight = item_for(&given->rows, t);
		uint64_t left = rows - spec->shape.items;
		uint64_t share = (uint64_t)round((double)left / weight_left * weight);

		embedding_spec_add_table(spec, MIN(MAX(share, 1), left - (count - 1 - t)),
		                         (uint64_t)item_for(&given->bag, t));
		weight_left -= weight;
	}
	return 0;
}

static int take_shares(const struct numbers *shares, struct generator_spec *generator,
                       struct error *err)
{
	double sum = 0;

	if (shares->count != REUSE_BINS) {
		(void)fail_input(err, "reuse_shares has %zu numbers", shares->count);
		return with_remedy(err, "give %d, separated by commas", REUSE_BINS);
	}
	for (size_t b = 0; b < REUSE_BINS; b++)
		sum += shares->items[b];
	/* Seventeen numbers, each rounded to three places, can be off by this much. */
	if (fabs(sum - 1) > 0.0101) {
		(void)fail_input(err, "reuse_shares add up to %.3f", sum);
		return with_remedy(err, "make them add up to 1");
	}
	if (generator->distribution != DISTRIBUTION_REUSE)
		return 0;
	for_each(share, shares->items, REUSE_BINS)
		*APPEND(generator->reuse_shares.items, generator->reuse_shares.count) =
			*share / sum;
	return 0;
}

/* Whether the tables and the window allow the distribution. */
static int check_generator(const struct embedding_spec *spec, const char *size_key,
                           const struct settings *settings, struct error *err)
{
	const struct generator_spec *generator = &spec->generator;
	CLEANUP(stream_close) struct stream stream = embedding_stream(spec);
	int result = generator->distribution == DISTRIBUTION_REUSE ? stream_open(&stream, err) : 0;
	double rows;

	if (result != -ENOSPC)
		return result < 0 ? settings_blame(settings, "reuse_window", err) : 0;
	rows = reuse_items_needed(&spec->shape, generator->reuse_shares.items,
	                          generator->reuse_window);
	(void)with_remedy(err, "raise size to %s, lower reuse_window, or use zipf",
	                  units_bytes(rows * (double)embedding_row_bytes(spec)).text);
	return settings_blame(settings, size_key, err);
}

static int resolve_tables(const struct embedding_options *given, const struct settings *settings,
                          const struct workload_context *context, uint64_t threads,
                          struct embedding_spec *spec, struct error *err)
{
	spec->shape.batch = given->batch ?: given->batch_per_thread * threads;
	if (take_shares(&given->reuse_shares, &spec->generator, err) < 0)
		return settings_blame(settings, "reuse_shares", err);
	TRY(make_tables(given, settings, context->memory_bytes, spec, err));
	if ((double)spec->shape.batch * (double)spec->shape.sample_lookups > STEP_LOOKUPS_MAX) {
		(void)fail_input(err, "a step would have more than 2^31 lookups");
		(void)with_remedy(err, "lower batch or bag");
		return settings_blame(settings, given->batch ? "batch" : "batch_per_thread", err);
	}
	return check_generator(spec, given->size.given ? "size" : "rows", settings, err);
}

/* The log's own tables, bags and batch stand where the profile gives none. */
static int adopt_shape(struct embedding_options *given, const struct settings *settings,
                       const struct log_options *reading, struct log_shape *shape,
                       struct error *err)
{
	bool is_stated = given->tables || given->rows.count > 1;

	given->tables =
		given->tables ?: MAX(MAX(given->rows.count, given->bag.count), shape->table_count);
	if (given->tables < shape->table_count) {
		(void)fail_input(err, "%s has %zu tables", given->trace, shape->table_count);
		(void)with_remedy(
			err, "remove workload.tables, or choose fewer columns with trace_columns");
		return settings_blame(settings, "tables", err);
	}
	if (shape->idle_table >= 0 && !is_stated) {
		(void)fail_input(err,
		                 "table %d has no lookups in the first part of %s, so its share of "
		                 "workload.size might never be used",
		                 shape->idle_table, given->trace);
		return with_remedy(err, "number the tables from 0 without gaps, or give each "
		                        "table's size with workload.rows");
	}
	TRY(check_length(&given->bag, "bag", given->tables, settings, err));
	while (shape->table_count < given->tables)
		*APPEND(shape->bags, shape->table_count) = 1;
	for (size_t t = 0; settings_find(settings, "", "bag") && t < given->tables; t++)
		shape->bags[t] = item_for(&given->bag, t);
	given->bag = (struct numbers){ shape->bags, given->tables };
	if (!shape->has_steps || settings_find(settings, "", "batch") || given->batch_per_thread)
		return 0;
	return log_shape_batch(given->trace, reading, shape->bags, given->tables, &given->batch,
	                       err);
}

/* Afterwards `given` borrows from `shape`. */
static int read_trace(struct embedding_options *given, const struct settings *settings,
                      struct log_shape *shape, struct replay_spec *replay, struct error *err)
{
	const struct log_options reading = { &given->trace_columns,
		                             (enum id_base)given->trace_ids };

	if (!given->trace) {
		(void)fail_input(err, "distribution = trace needs a file");
		(void)with_remedy(err, "name it with workload.trace");
		return settings_blame(settings, "distribution", err);
	}
	if (log_shape_read(shape, given->trace, &reading, err) < 0 ||
	    adopt_shape(given, settings, &reading, shape, err) < 0)
		return settings_blame(settings, "trace", err);
	replay->path = realpath(given->trace, NULL) ?: xstrdup(given->trace);
	replay->identity = schema_clone(&log_identity_schema, &shape->identity);
	return 0;
}

static bool has_hot_set(const struct embedding_options *given)
{
	return given->distribution == DISTRIBUTION_ZIPF ||
	       given->distribution == DISTRIBUTION_REUSE;
}

static int check_effects(const struct embedding_options *given, const struct settings *settings,
                         struct error *err)
{
	TRY(workload_check_effect(settings, "trace", given->distribution == DISTRIBUTION_TRACE,
	                          "distribution", err));
	TRY(workload_check_effect(settings, "layout", has_hot_set(given) || !given->layout,
	                          "distribution", err));
	TRY(workload_check_effect(settings, "phase_steps",
	                          has_hot_set(given) || !given->phase_steps, "distribution", err));
	return workload_check_effect(settings, "drift", given->phase_steps, "phase_steps", err);
}

static struct generator_spec generator_of(const struct embedding_options *given, uint64_t seed)
{
	uint64_t phase_steps = has_hot_set(given) ? given->phase_steps : 0;

	return (struct generator_spec){
		.seed = seed,
		.distribution = (enum distribution)given->distribution,
		.alpha = given->distribution == DISTRIBUTION_ZIPF ? given->alpha : NAN,
		.reuse_window = given->distribution == DISTRIBUTION_REUSE ? given->reuse_window : 0,
		.layout = has_hot_set(given) ? (enum hot_layout)given->layout : HOT_SCATTERED,
		.phase_steps = phase_steps,
		.drift = phase_steps ? given->drift : NAN,
	};
}

static int resolve(const void *parsed, const struct settings *settings,
                   const struct workload_context *context, struct workload_spec *spec,
                   struct error *err)
{
	struct embedding_options given = *(const struct embedding_options *)parsed;
	CLEANUP(log_shape_free) struct log_shape trace = { 0 };
	CLEANUP(embedding_spec_free)
	struct embedding_spec own = {
		.version = EMBEDDING_GENERATOR_VERSION,
		.dim = given.dim,
		.optimizer = (enum optimizer)given.optimizer,
		.shape.update_ratio = given.update_ratio,
		.generator = generator_of(&given, context->seed),
		.isa = (enum isa)given.isa,
		.prefetch = given.prefetch,
	};

	spec->threads = given.threads == OPTION_AUTO ? context->cores : given.threads;
	TRY(check_effects(&given, settings, err));
	TRY(input_resolve(&given.input, settings, spec, err));
	if (given.distribution == DISTRIBUTION_TRACE)
		TRY(read_trace(&given, settings, &trace, &own.replay, err));
	if (trace.unused_columns)
		workload_spec_announce(spec, "log", "these columns of the log are left out: %s",
		                       trace.unused_columns);
	TRY(resolve_tables(&given, settings, context, spec->threads, &own, err));

	spec->slow_start_share = given.slow_start > 0 ? given.slow_start : NAN;
	spec->bytes = own.shape.items * embedding_row_bytes(&own);
	spec->huge_pages = huge_pages_of_choice(given.huge_pages);
	spec->rate = given.rate > 0 ? given.rate : NAN;
	spec->compute_ns = given.compute_ns;
	spec->access_sample = given.access_sample;
	spec->step = embedding_step(&own, spec->threads);
	workload_spec_add(spec, &embedding_spec_schema, &own);
	return 0;
}

const struct workload_type embedding_type = {
	.name = "embedding",
	.help = "Trains a recommendation model's embedding tables: each step reads rows from large "
		"tables, and then updates them",
	.options = options,
	.options_size = sizeof(struct embedding_options),
	.has_rows = true,
	.resolve = resolve,
};
