/* The keys of the probes of memory and of the ledger, and how they resolve. */
#include "base/units.h"
#include "workloads/probes/integrity.h"
#include "workloads/probes/probe_spec.h"
#include "workloads/types.h"

#define CACHES 8 /* a buffer's default size, in last-level caches */
#define CACHES_MIN 4
#define SIZE_DEFAULT_MIN (512 * MIB)
#define HUGE_PAGES_MIN 32 /* a buffer of this many is cut down to whole ones */

static const char *const patterns[] = { "read", "write", "nt-write", "copy", "2:1", "1:1" };
static const struct schema pattern_schema = SCHEMA_ENUM(patterns);

#define SCHEMA_OWNER struct probe_spec
const struct schema probe_spec_schema = SCHEMA(
	FIELD_AS("data.ledger_bytes", ledger_bytes, .optional = true), FIELD_AS("data.seed", seed),
	FIELD_OF("pattern", pattern, pattern_schema, WHEN(streams)),
	FIELD_OF("isa", isa, isa_schema, WHEN(streams)), FIELD(slice_ns, WHEN(streams)),
	FIELD(sweeps_threads, WHEN(may_sweep)), FIELD(pageout_bytes, WHEN(may_page_out)),
	FIELD(pageout_bytes_per_s, WHEN(may_page_out)));
#undef SCHEMA_OWNER

struct probe_options {
	char *type, *cpu_node, *memory_node;
	struct amount size;
	uint64_t ledger_bytes, max_bytes, threads, duration_ns, slice_ns, swap_rate;
	int huge_pages, pattern, isa;
};

/* clang-format off */
#define AT(field) offsetof(struct probe_options, field)
#define PROBE_OPTIONS(name, huge) \
	WORKLOAD_TYPE_OPTION(name), \
	{ "cpu_node", OPTION_TEXT, AT(cpu_node), "all", \
	  .help = "The nodes whose CPUs run the probe: a list of nodes, all, or local for those nearest to the memory" }, \
	{ "memory_node", OPTION_TEXT, AT(memory_node), "all", \
	  .help = "The nodes whose memory is tested: a list of nodes, all, fast or slow. " \
	          "Each pair of a CPU node and a memory node is one cell" }, \
	{ "size", OPTION_AMOUNT, AT(size), .min = 16 * KIB, .max = 0x1p52, \
	  .help = "The size of the test buffer, or a percentage of the node's free memory. Default: 8 times the " \
	          "last-level cache and at least 512MiB, but at most half of the free memory" }, \
	{ "size_max", OPTION_BYTES, AT(max_bytes), .help = "An upper limit on size", .min = MIB }, \
	{ "huge_pages", OPTION_CHOICE, AT(huge_pages), huge, .choices = "no, yes, system", \
	  .help = "Whether the test buffer uses transparent huge pages" }, \
	{ "duration", OPTION_DURATION, AT(duration_ns), .help = \
	          "The length of the measurement window for this workload. Default: run.duration", .min = NS_PER_MS }
#define THREADS_OPTION(fallback, least, text) \
	{ "threads", OPTION_COUNT, AT(threads), fallback, .help = (text), .min = (least), .max = WORKLOAD_THREADS_MAX, .allows_auto = true }
#define SLICE_OPTION \
	{ "slice", OPTION_DURATION, AT(slice_ns), "100ms", .min = NS_PER_MS, .max = 5 * NS_PER_S, \
	  .help = "How long each step spends on one point of the curve (a thread count or a level of load)" }
#define STREAMER_OPTIONS \
	{ "pattern", OPTION_CHOICE, AT(pattern), "read", .choices = "read, write, nt-write, copy, 2:1, 1:1", \
	  .help = "The access pattern. nt-write and copy use non-temporal stores, which bypass the " \
	          "caches. 2:1 and 1:1 are ratios of cache lines read to lines written" }, \
	ISA_OPTION(AT(isa)), \
	SLICE_OPTION

static const struct option_row latency_options[] = {
	PROBE_OPTIONS("latency", "yes"),
	THREADS_OPTION("1", 1, "The number of threads. Each chases pointers in its own part of the buffer"),
	{ 0 },
};
static const struct option_row bandwidth_options[] = {
	PROBE_OPTIONS("bandwidth", "yes"),
	THREADS_OPTION("auto", 1, "The number of threads. auto tries a range, from 1 to the number of cores in the CPU node"),
	STREAMER_OPTIONS,
	{ 0 },
};
static const struct option_row loaded_options[] = {
	PROBE_OPTIONS("loaded-latency", "yes"),
	THREADS_OPTION("auto", 2,
	          "The number of threads. One chases pointers and the others generate "
	          "load. auto means one per core of the CPU node"),
	STREAMER_OPTIONS,
	{ 0 },
};
static const struct option_row migration_options[] = {
	PROBE_OPTIONS("migration", "no"),
	THREADS_OPTION("2", 2, "The number of threads. One reads memory and the others move pages"),
	{ 0 },
};
static const struct option_row integrity_options[] = {
	PROBE_OPTIONS("integrity", "no"),
	THREADS_OPTION("auto", 1, "The number of threads. auto means one per core of the CPU node"),
	{ "swap_rate", OPTION_BYTES, AT(swap_rate), "32MiB",
	  .help = "The most data per second that the test sends through the swap file. 0 leaves swap out of the test" },
	{ 0 },
};
static const struct option_row ledger_options[] = {
	WORKLOAD_TYPE_OPTION("ledger"),
	{ "size", OPTION_BYTES, AT(ledger_bytes), "32MiB", .min = MIB, .max = 64 * GIB,
	  .help = "How much data each step writes, migrates and swaps. It must fit in each of the two tiers" },
	{ 0 },
};
/* clang-format on */

/* `parts` buffers share its size, and each has to outgrow the caches by itself. */
static int size_buffer(const struct probe_options *given, const struct settings *settings,
                       const struct workload_context *context, uint64_t parts,
                       struct workload_spec *spec, struct error *err)
{
	uint64_t free_bytes = context->memory_bytes, least = parts * spec->threads * page_size();
	uint64_t huge_page = context->huge_page_bytes;
	uint64_t bytes = given->size.given
	                         ? amount_of(&given->size, free_bytes)
	                         : MIN(parts * MAX(CACHES * context->cache_bytes, SIZE_DEFAULT_MIN),
	                               free_bytes / 2);

	if (given->size.share > 1) {
		(void)fail_input(err, "a probe's buffer cannot be larger than its node");
		(void)with_remedy(err, "use at most 100%%");
		return settings_blame(settings, "size", err);
	}
	bytes = MIN(bytes, given->max_bytes ?: UINT64_MAX);
	bytes -= bytes % (parts * (huge_page && bytes >= HUGE_PAGES_MIN * huge_page ? huge_page
	                                                                            : page_size()));
	/* Its size may follow an earlier run, but whether it fits and what it covers may not. */
	free_bytes = context->free_now_bytes ?: free_bytes;
	if (MAX(bytes, least) > free_bytes)
		spec->skip = xasprintf("the probe's buffer (%s) does not fit in the node (%s "
		                       "free); lower workload.size",
		                       units_bytes((double)bytes).text,
		                       units_bytes((double)free_bytes).text);
	else if (parts > 1 && context->cores < 2)
		spec->skip = xstrdup("the probe's reader needs a core to itself, but the CPU node "
		                     "has only one core; choose a node with more cores");
	spec->bytes = MAX(bytes, least);
	spec->node = xcalloc(1, sizeof(*spec->node));
	spec->node->free_bytes = free_bytes;
	spec->node->sized_by_bytes =
		context->memory_bytes == free_bytes ? 0 : context->memory_bytes;
	spec->node->is_cached = bytes < parts * CACHES_MIN * context->cache_bytes;
	return 0;
}

/* A key that a probe does not have is 0. */
static void resolve_keys(const struct probe_options *given, const struct workload_context *context,
                         struct probe_spec own, struct workload_spec *spec)
{
	spec->threads = given->threads == OPTION_AUTO ? context->cores : given->threads;
	spec->huge_pages = huge_pages_of_choice(given->huge_pages);
	spec->duration_ns = given->duration_ns;
	own.seed = context->seed;
	own.pattern = (enum streamer_pattern)given->pattern;
	own.isa = (enum isa)given->isa;
	own.slice_ns = given->slice_ns;
	own.sweeps_threads = given->threads == OPTION_AUTO;
	own.pageout_bytes = given->swap_rate ? 4 * INTEGRITY_CHUNK_BYTES : 0;
	own.pageout_bytes_per_s = given->swap_rate;
	workload_spec_add(spec, &probe_spec_schema, &own);
}

static int resolve_latency(const void *given, const struct settings *settings,
                           const struct workload_context *context, struct workload_spec *spec,
                           struct error *err)
{
	resolve_keys(given, context, (struct probe_spec){ 0 }, spec);
	return size_buffer(given, settings, context, 1, spec, err);
}

static int resolve_bandwidth(const void *given, const struct settings *settings,
                             const struct workload_context *context, struct workload_spec *spec,
                             struct error *err)
{
	resolve_keys(given, context, (struct probe_spec){ .streams = true, .may_sweep = true },
	             spec);
	return size_buffer(given, settings, context, 1, spec, err);
}

static int resolve_loaded(const void *given, const struct settings *settings,
                          const struct workload_context *context, struct workload_spec *spec,
                          struct error *err)
{
	resolve_keys(given, context, (struct probe_spec){ .streams = true }, spec);
	return size_buffer(given, settings, context, 2, spec, err);
}

static int resolve_migration(const void *given, const struct settings *settings,
                             const struct workload_context *context, struct workload_spec *spec,
                             struct error *err)
{
	resolve_keys(given, context, (struct probe_spec){ 0 }, spec);
	return size_buffer(given, settings, context, 2, spec, err);
}

static int resolve_integrity(const void *given, const struct settings *settings,
                             const struct workload_context *context, struct workload_spec *spec,
                             struct error *err)
{
	resolve_keys(given, context, (struct probe_spec){ .may_page_out = true }, spec);
	return size_buffer(given, settings, context, 1, spec, err);
}

static int resolve_ledger(const void *parsed, UNUSED const struct settings *settings,
                          const struct workload_context *context, struct workload_spec *spec,
                          UNUSED struct error *err)
{
	const struct probe_options *given = parsed;
	double page = (double)page_size();

	spec->bytes = roundup(given->ledger_bytes, page_size());
	spec->threads = 1;
	spec->step = (struct workload_step){ (double)spec->bytes / page, page, (double)spec->bytes,
		                             true };
	workload_spec_add(spec, &probe_spec_schema,
	                  &(struct probe_spec){ context->seed, spec->bytes });
	return 0;
}

const struct workload_type ledger_type = {
	.name = "ledger",
	.help = "Writes, demotes, promotes, swaps out and swaps in a known amount, to check the "
		"counters",
	.options = ledger_options,
	.options_size = sizeof(struct probe_options),
	.needs_slow_tier = true,
	.needs_swap = true,
	.resolve = resolve_ledger,
};

#define PROBE_TYPE(type_name, table, resolver, pairs, text)                                        \
	{                                                                                          \
		.name = (type_name), .help = (text), .options = (table),                           \
		.options_size = sizeof(struct probe_options), .is_probe = true,                    \
		.pairing = (pairs), .resolve = (resolver)                                          \
	}

const struct workload_type latency_type =
	PROBE_TYPE("latency", latency_options, resolve_latency, PAIRING_ANY,
                   "Measures memory latency with a random pointer chase: the mean, and percentiles "
                   "from individually timed loads");
const struct workload_type bandwidth_type = PROBE_TYPE(
	"bandwidth", bandwidth_options, resolve_bandwidth, PAIRING_ANY,
	"Measures memory bandwidth with vector instructions, at increasing numbers of threads");
const struct workload_type loaded_latency_type =
	PROBE_TYPE("loaded-latency", loaded_options, resolve_loaded, PAIRING_ANY,
                   "Measures how memory latency grows with bandwidth, from idle to full load");
const struct workload_type migration_type =
	PROBE_TYPE("migration", migration_options, resolve_migration, PAIRING_DISTINCT,
                   "Measures how fast pages migrate in each direction, and what that does to a "
                   "reader's tail latency");
const struct workload_type integrity_type =
	PROBE_TYPE("integrity", integrity_options, resolve_integrity, PAIRING_ANY,
                   "Tests data integrity: it writes a pattern, moves the pages between DRAM, the "
                   "node under test and swap, and verifies them");
