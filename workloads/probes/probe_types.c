/* The keys of the probes of memory, and how they resolve. */
#include "base/units.h"
#include "workloads/probes/integrity.h"
#include "workloads/probes/stream_kernels.h"
#include "workloads/types.h"

#define CACHES 8 /* a buffer's default size, in last-level caches */
#define CACHES_MIN 4
#define SIZE_DEFAULT_MIN (512 * MIB)
#define SIZE_UNIT (2 * MIB)

struct probe_options {
	char *type, *cpu_node, *memory_node;
	struct amount size;
	uint64_t max_bytes, threads, duration_ns, slice_ns, swap_rate;
	int huge_pages, pattern, isa;
};

/* clang-format off */
#define AT(field) offsetof(struct probe_options, field)
#define PROBE_OPTIONS(name, huge) \
	WORKLOAD_TYPE_OPTION(name), \
	{ "cpu_node", OPTION_TEXT, AT(cpu_node), "all", \
	  .help = "Where its threads run: nodes, all, or local for those nearest to the memory" }, \
	{ "memory_node", OPTION_TEXT, AT(memory_node), "all", \
	  .help = "Where its buffer is: nodes, all, fast or slow. Each pair is a cell" }, \
	{ "size", OPTION_AMOUNT, AT(size), .min = 16 * KIB, .max = 0x1p52, \
	  .help = "The buffer, or a share of what is free on its node. Default: 8 last-level caches and at least 512MiB, within half of that" }, \
	{ "size_max", OPTION_BYTES, AT(max_bytes), .help = "A ceiling on size", .min = MIB }, \
	{ "huge_pages", OPTION_CHOICE, AT(huge_pages), huge, .choices = "no, yes, system", \
	  .help = "Transparent huge pages for the buffer" }, \
	{ "duration", OPTION_DURATION, AT(duration_ns), .help = "This workload's own window. Default: run.duration", .min = NS_PER_MS }
#define THREADS_OPTION(fallback, least, text) \
	{ "threads", OPTION_COUNT, AT(threads), fallback, .help = (text), .min = (least), .max = WORKLOAD_THREADS_MAX, .allows_auto = true }
#define SLICE_OPTION \
	{ "slice", OPTION_DURATION, AT(slice_ns), "100ms", .min = NS_PER_MS, .max = 5 * NS_PER_S, \
	  .help = "A step spends this long on each point of the curve" }
#define STREAM_OPTIONS \
	{ "pattern", OPTION_CHOICE, AT(pattern), "read", .choices = STREAM_PATTERN_NAMES, \
	  .help = "nt-write and copy store past the caches; 2:1 and 1:1 are lines read to lines written" }, \
	{ "isa", OPTION_CHOICE, AT(isa), "auto", .choices = "auto, portable, avx2, avx512", \
	  .help = "Which kernels to run; auto is the widest that the CPU has" }, \
	SLICE_OPTION

static const struct option_row latency_options[] = {
	PROBE_OPTIONS("latency", "yes"),
	THREADS_OPTION("1", 1, "Each chases pointers in its own part of the buffer"),
	{ 0 },
};
static const struct option_row bandwidth_options[] = {
	PROBE_OPTIONS("bandwidth", "yes"),
	THREADS_OPTION("auto", 1, "auto sweeps from 1 to the cores of the CPU node"),
	STREAM_OPTIONS,
	{ 0 },
};
static const struct option_row loaded_options[] = {
	PROBE_OPTIONS("loaded-latency", "yes"),
	THREADS_OPTION("auto", 2, "One chases pointers, and the rest make the load; auto is the cores of the CPU node"),
	STREAM_OPTIONS,
	{ 0 },
};
static const struct option_row migration_options[] = {
	PROBE_OPTIONS("migration", "no"),
	THREADS_OPTION("2", 2, "One reads, and the rest move pages"),
	{ 0 },
};
static const struct option_row integrity_options[] = {
	PROBE_OPTIONS("integrity", "no"),
	THREADS_OPTION("auto", 1, "auto is the cores of the CPU node"),
	{ "swap_rate", OPTION_BYTES, AT(swap_rate), "32MiB",
	  .help = "The most that it sends through the run's swap file each second; 0 for none" },
	{ 0 },
};
/* clang-format on */

/* `parts` buffers share its size, and each has to outgrow the caches by itself. */
static int size_buffer(const struct probe_options *given, const struct settings *settings,
                       const struct workload_context *context, uint64_t parts, json_t *spec,
                       struct error *err)
{
	uint64_t free_bytes = context->memory_bytes,
		 least = parts * doc_count(spec, "threads") * page_size();
	uint64_t bytes = given->size.given
	                         ? amount_of(&given->size, free_bytes)
	                         : MIN(parts * MAX(CACHES * context->cache_bytes, SIZE_DEFAULT_MIN),
	                               free_bytes / 2);

	if (given->size.share > 1) {
		(void)fail_input(err, "a probe cannot have more than all of its node");
		(void)with_remedy(err, "use at most 100%%");
		return settings_blame(settings, "size", err);
	}
	bytes = MIN(bytes, given->max_bytes ?: UINT64_MAX);
	bytes -= bytes % (parts * (bytes >= 32 * SIZE_UNIT ? SIZE_UNIT : page_size()));
	if (MAX(bytes, least) > free_bytes)
		doc_set_text(spec, "skip",
		             "its buffer (%s) does not fit the node (%s free); lower workload.size",
		             units_bytes((double)bytes).text, units_bytes((double)free_bytes).text);
	doc_set_count(spec, "bytes", MAX(bytes, least));
	doc_set_count(doc_object(spec, "node"), "free_bytes", free_bytes);
	doc_set_flag(doc_object(spec, "node"), "is_cached",
	             bytes < parts * CACHES_MIN * context->cache_bytes);
	return 0;
}

static int resolve_probe(const struct probe_options *given, const struct settings *settings,
                         const struct workload_context *context, uint64_t parts, json_t *spec,
                         struct error *err)
{
	doc_set_count(spec, "threads",
	              given->threads == OPTION_AUTO ? context->cores : given->threads);
	doc_set_text(spec, "huge_pages", "%s",
	             (const char *[]){ "no", "yes", "system" }[given->huge_pages]);
	doc_set_count(doc_object(spec, "data"), "seed", context->seed);
	if (given->duration_ns)
		doc_set_count(spec, "duration_ns", given->duration_ns);
	if (parts > 1 && context->cores < 2)
		doc_set_text(spec, "skip",
		             "its reader needs a core to itself, and the CPU node has just one; "
		             "use one with more");
	return size_buffer(given, settings, context, parts, spec, err);
}

static void resolve_stream(const struct probe_options *given, json_t *spec)
{
	auto_words struct words names = { 0 };

	words_split(&names, STREAM_PATTERN_NAMES, ',');
	doc_set_text(spec, "pattern", "%s", names.items[given->pattern]);
	doc_set_text(spec, "isa", "%s",
	             (const char *[]){ "auto", "portable", "avx2", "avx512" }[given->isa]);
	doc_set_count(spec, "slice_ns", given->slice_ns);
}

static int resolve_latency(const void *given, const struct settings *settings,
                           const struct workload_context *context, json_t *spec, struct error *err)
{
	return resolve_probe(given, settings, context, 1, spec, err);
}

static int resolve_bandwidth(const void *parsed, const struct settings *settings,
                             const struct workload_context *context, json_t *spec,
                             struct error *err)
{
	const struct probe_options *given = parsed;

	resolve_stream(given, spec);
	doc_set_flag(spec, "sweeps_threads", given->threads == OPTION_AUTO);
	return resolve_probe(given, settings, context, 1, spec, err);
}

static int resolve_loaded(const void *given, const struct settings *settings,
                          const struct workload_context *context, json_t *spec, struct error *err)
{
	resolve_stream(given, spec);
	return resolve_probe(given, settings, context, 2, spec, err);
}

static int resolve_migration(const void *given, const struct settings *settings,
                             const struct workload_context *context, json_t *spec,
                             struct error *err)
{
	return resolve_probe(given, settings, context, 2, spec, err);
}

static int resolve_integrity(const void *parsed, const struct settings *settings,
                             const struct workload_context *context, json_t *spec,
                             struct error *err)
{
	const struct probe_options *given = parsed;

	doc_set_count(spec, "pageout_bytes", given->swap_rate ? 4 * INTEGRITY_CHUNK_BYTES : 0);
	doc_set_count(spec, "pageout_bytes_per_s", given->swap_rate);
	return resolve_probe(given, settings, context, 1, spec, err);
}

#define PROBE_TYPE(type_name, table, resolver, pairs, text)                                        \
	{                                                                                          \
		.name = (type_name), .help = (text), .options = (table),                           \
		.options_size = sizeof(struct probe_options), .is_probe = true,                    \
		.pairing = (pairs), .resolve = (resolver)                                          \
	}

const struct workload_type latency_type = PROBE_TYPE(
	"latency", latency_options, resolve_latency, PAIRING_ANY,
	"A fully random dependent pointer chase: the mean, and tails from single timed loads");
const struct workload_type bandwidth_type =
	PROBE_TYPE("bandwidth", bandwidth_options, resolve_bandwidth, PAIRING_ANY,
                   "Streams through memory on vector code, with more and more threads");
const struct workload_type loaded_latency_type =
	PROBE_TYPE("loaded-latency", loaded_options, resolve_loaded, PAIRING_ANY,
                   "Latency against bandwidth, from idle to full load");
const struct workload_type migration_type = PROBE_TYPE(
	"migration", migration_options, resolve_migration, PAIRING_DISTINCT,
	"The rate of page moves each way, and a reader's latency tail with and without them");
const struct workload_type integrity_type = PROBE_TYPE(
	"integrity", integrity_options, resolve_integrity, PAIRING_ANY,
	"Verifies address-dependent data while its pages go round DRAM, their own node and swap");
