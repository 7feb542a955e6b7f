#include "model/fio.h"

#include <inttypes.h>

#include "base/clock.h"
#include "sys/process/spawn.h"

#define DIAGNOSTIC_MAX 400
#define AT(field) offsetof(struct fio_options, field)

static const char *const patterns[] = { "read",      "write",  "randread",
	                                "randwrite", "randrw", "calibrate" };

const struct option_row fio_options[] = {
	{ "type", OPTION_TEXT, AT(type), "fio",
	  .help = "The kind of workload; see 'tierbench list workloads'" },
	{ "pattern", OPTION_CHOICE, AT(pattern), "randread",
	  .choices = "read, write, randread, randwrite, randrw, calibrate",
	  .help = "The I/O pattern, as in fio's rw option. calibrate writes the file once, to test "
	          "the drive's logs" },
	{ "size", OPTION_BYTES, AT(bytes), "4GiB",
	  .help = "The size of fio's file, which is created under tiers.ssd", .min = MIB,
	  .max = 0x1p50 },
	{ "size_max", OPTION_BYTES, AT(max_bytes), .help = "An upper limit on size", .min = MIB },
	{ "block", OPTION_BYTES, AT(block_bytes),
	  .help = "The size of each I/O. Default: 4KiB for random patterns, and 1MiB for the "
	          "others",
	  .min = 4 * KIB, .max = 64 * MIB },
	{ "queue", OPTION_COUNT, AT(queue), "32",
	  .help = "The number of I/Os in flight per thread (fio's iodepth)", .min = 1,
	  .max = 4096 },
	{ "threads", OPTION_COUNT, AT(threads), "1",
	  .help = "The number of threads (fio's numjobs)", .min = 1, .max = 256 },
	{ "rate", OPTION_BYTE_RATE, AT(rate_bytes),
	  .help = "A limit on bytes per second, applied to reads and to writes separately. "
	          "Default: 0, for no limit" },
	{ "duration", OPTION_DURATION, AT(duration_ns),
	  .help = "The length of the measurement window for this workload. Default: run.duration",
	  .min = NS_PER_MS },
	{ 0 },
};

static const struct schema pattern_schema = SCHEMA_ENUM(patterns);

#define SCHEMA_OWNER struct fio_job
const struct schema fio_job_schema =
	SCHEMA(FIELD_OF("pattern", pattern, pattern_schema), FIELD(file_bytes), FIELD(block_bytes),
               FIELD(queue), FIELD(threads), FIELD(rate_bytes_per_s));
#undef SCHEMA_OWNER

static bool is_random_pattern(enum fio_pattern pattern)
{
	return pattern >= FIO_RANDREAD && pattern <= FIO_RANDRW;
}

struct fio_job fio_job_resolve(const struct fio_options *options)
{
	bool is_random = is_random_pattern((enum fio_pattern)options->pattern);
	uint64_t usual_bytes = is_random ? 4 * KIB : MIB;
	uint64_t block_bytes = roundup(options->block_bytes ?: usual_bytes, page_size());
	uint64_t threads = options->pattern == FIO_CALIBRATE ? 1 : options->threads;

	return (struct fio_job){
		.pattern = (enum fio_pattern)options->pattern,
		.file_bytes = roundup(MIN(options->bytes, options->max_bytes ?: UINT64_MAX),
		                      block_bytes * (is_random ? 1 : threads)),
		.block_bytes = block_bytes,
		.queue = options->queue,
		.threads = threads,
		.rate_bytes_per_s = options->rate_bytes,
	};
}

const char *fio_pattern_name(enum fio_pattern pattern)
{
	return patterns[pattern];
}

int fio_job_command(const struct fio_job *job, uint64_t duration_ns, struct words *argv,
                    struct error *err)
{
	auto_free char *program = spawn_find_program("fio");
	bool calibrates = job->pattern == FIO_CALIBRATE;
	uint64_t ranges = is_random_pattern(job->pattern) ? 1 : job->threads;

	if (!program) {
		(void)fail_host(err, "fio is not installed");
		return with_remedy(err, "install the package fio");
	}
	words_add(argv, "%s", program);
	words_split(argv,
	            "--output-format=json --eta=never --name=tierbench --ioengine=libaio "
	            "--direct=1 --thread "
	            "--filename=/proc/self/fd/3 --allow_file_create=0 --group_reporting "
	            "--norandommap --lat_percentiles=1",
	            ' ');
	words_add(argv, "--rw=%s", patterns[calibrates ? FIO_WRITE : job->pattern]);
	words_add(argv, "--size=%" PRIu64, job->file_bytes / ranges);
	/* Sequential jobs on the same offsets would serve each other from the drive's cache. */
	if (ranges > 1)
		words_add(argv, "--offset_increment=%" PRIu64, job->file_bytes / ranges);
	words_add(argv, "--bs=%" PRIu64, job->block_bytes);
	words_add(argv, "--iodepth=%" PRIu64, job->queue);
	words_add(argv, "--numjobs=%" PRIu64, job->threads);
	if (job->rate_bytes_per_s)
		words_add(argv, "--rate=%" PRIu64,
		          MAX(job->rate_bytes_per_s / job->threads, job->block_bytes));
	/* A drive that compresses or deduplicates would write less than it was given. */
	if (calibrates) {
		words_split(argv, "--refill_buffers --end_fsync=1", ' ');
	} else {
		words_add(argv, "--time_based");
		words_add(argv, "--runtime=%" PRIu64 "ms", divide_up(duration_ns, NS_PER_MS));
	}
	return 0;
}

/*
 * fio's messages come before its JSON, after it or within it, on lines of their own. Its JSON is
 * indented but for the outer braces. Of several documents, the last has the totals.
 */
static void separate(char *output, char **document, char **diagnostic)
{
	struct words lines = { 0 };
	bool is_inside = false;

	for_each_line(line, output) {
		if (*line == '{') {
			words_free(&lines);
			is_inside = true;
		}
		if (is_inside && strchr("{} ", *line))
			words_add(&lines, "%s", line);
		else if (*text_trim(line) && strlen(*diagnostic ?: "") < DIAGNOSTIC_MAX)
			text_append(diagnostic, "; ", "%.*s", DIAGNOSTIC_MAX,
			            text_flatten(text_trim(line)));
		is_inside &= *line != '}';
	}
	*document = words_join(&lines, "\n");
	words_free(&lines);
}

/* With lat_percentiles, or in some old versions, they are of the whole latency. */
static double p99_of(const json_t *direction)
{
	const json_t *percentiles =
		doc_get(direction, "lat_ns.percentile") ?: doc_get(direction, "clat_ns.percentile");

	return doc_number(direction, "io_bytes") > 0
	               ? doc_number(json_object_get(percentiles, "99.000000"), "")
	               : NAN;
}

int fio_parse(const char *output, json_t *result, struct error *err)
{
	auto_free char *copy = xstrdup(output);
	auto_free char *document = NULL;
	auto_free char *diagnostic = NULL;
	auto_json json_t *parsed = NULL;
	const json_t *jobs, *job;
	json_error_t problem;
	size_t i;

	separate(copy, &document, &diagnostic);
	parsed = json_loads(document, JSON_DECODE_INT_AS_REAL, &problem);
	if (!parsed && document && *document)
		return fail_host(err, "fio's JSON is malformed at its line %d, column %d: %s%s%s",
		                 problem.line, problem.column, problem.text,
		                 diagnostic ? "; fio also said: " : "", diagnostic ?: "");
	jobs = doc_get(parsed, "jobs");
	json_array_foreach(jobs, i, job)
		if (doc_number(job, "error") != 0)
			return fail_host(err, "fio failed with error %.0f%s%s",
			                 doc_number(job, "error"), diagnostic ? ": " : "",
			                 diagnostic ?: "");
	/* Percentiles of several jobs cannot be merged, so fio is asked to report them as one. */
	job = json_array_get(jobs, 0);
	if (json_array_size(jobs) != 1 ||
	    !(doc_number(job, "read.io_bytes") + doc_number(job, "write.io_bytes") > 0))
		return fail_host(err, "fio gave no result%s%s", diagnostic ? ": " : "",
		                 diagnostic ?: "");
	doc_set_number(result, "iops",
	               doc_number(job, "read.iops") + doc_number(job, "write.iops"));
	doc_set_number(result, "bytes_per_s",
	               doc_number(job, "read.bw_bytes") + doc_number(job, "write.bw_bytes"));
	doc_set_number(result, "write_bytes", doc_number(job, "write.io_bytes"));
	doc_set_number(result, "read_p99_ns", p99_of(doc_get(job, "read")));
	doc_set_number(result, "write_p99_ns", p99_of(doc_get(job, "write")));
	if (diagnostic)
		doc_set_text(result, "diagnostic", "%s", diagnostic);
	return 0;
}
