/* tierbench trace */
#include <inttypes.h>

#include "base/units.h"
#include "cli/cli.h"
#include "cli/offline.h"
#include "reports/formats/format.h"
#include "workloads/embedding/spec.h"
#include "workloads/kvcache/spec.h"
#include "workloads/streams/locality.h"
#include "workloads/types.h"

#define ROW_MARGIN 1.1

struct trace_stats {
	struct locality_facts reuse;
	char *profile;
	char *columns; /* of a click log, or else NULL */
	const char *ids;
	char *unused_columns, *text_columns, *list_columns; /* each may be NULL */
	uint64_t pruned_lookups;
	uint64_t requests, span_ns; /* of a trace of requests */
};

#define SCHEMA_OWNER struct trace_stats
static const struct schema stats_schema =
	SCHEMA(FIELD_OF("", reuse, locality_facts_schema), FIELD(profile),
               FIELD(columns, .optional = true), FIELD(ids, .optional = true),
               FIELD(unused_columns, .optional = true), FIELD(text_columns, .optional = true),
               FIELD(list_columns, .optional = true), FIELD(pruned_lookups, .optional = true),
               FIELD(requests, .optional = true), FIELD(span_ns, .optional = true));
#undef SCHEMA_OWNER

struct trace_arguments {
	struct words operands, sets;
	const char *lookups, *window, *workload, *columns, *ids;
	bool json, lab_sizes;
};

static void arguments_free(struct trace_arguments *args)
{
	words_free(&args->operands);
	words_free(&args->sets);
}

static int parse_count(const char *flag, const char *text, uint64_t fallback, uint64_t *count,
                       struct error *err)
{
	const struct option_row row = { .type = OPTION_COUNT, .min = 1, .max = 1e18 };

	*count = fallback;
	return text && option_parse(&row, text, count, err) < 0 ? with_place(err, flag) : 0;
}

/* `asked` may be empty. */
static void print_reuse(const struct locality_facts *reuse, struct numbers asked)
{
	CLEANUP(table_free) struct table table = table_with("Uses of a row,Share of lookups");

	printf("%" PRIu64 " lookups of %" PRIu64 " distinct rows. ", reuse->lookups,
	       reuse->distinct_rows);
	if (reuse->windows)
		printf("Shares are over %" PRIu64 " window%s of %" PRIu64 " lookups.\n\n",
		       reuse->windows, reuse->windows == 1 ? "" : "s", reuse->reuse_window);
	else
		printf("That is less than one window of %" PRIu64
		       ", so shares are over all of them.\n\n",
		       reuse->reuse_window);
	if (asked.count)
		table_add_column(&table, "Asked for");
	for (size_t b = 0; b < REUSE_BINS; b++) {
		table_add(&table, "%s", units_reuse_bin(b, REUSE_BINS).text);
		table_add(&table, "%.4f", reuse->reuse_shares.items[b]);
		if (asked.count)
			table_add(&table, "%.4f", asked.items[b]);
	}
	text_write_table(stdout, &table);
}

/* Keys that make a stream with the same reuse, and give away none of the log's ids. */
static char *profile_like(const struct locality_facts *reuse)
{
	uint64_t window = reuse->windows ? reuse->reuse_window : reuse->lookups;
	double rows = ceil(ROW_MARGIN * reuse_rows_needed(reuse->reuse_shares.items, window));
	auto_free char *list = NULL;

	for_each(share, reuse->reuse_shares.items, REUSE_BINS)
		text_append(&list, ", ", "%.5g", *share);
	return xasprintf("[workload]\ndistribution = reuse\nrows = %.0f\nreuse_window = %" PRIu64
	                 "\nreuse_shares = %s\n",
	                 fmax((double)reuse->distinct_rows, rows), window, list);
}

/* How the file was understood, so that the user can see a wrong guess. */
static void print_reading(const struct trace_stats *stats, const struct log_layout *layout)
{
	if (stats->columns)
		printf("The ids were read as %s from the columns %s.\n", stats->ids,
		       stats->columns);
	else if (!layout->header.count && layout->field_count > 1)
		puts("There is no header, so the columns are read as step, table and row. If all "
		     "three "
		     "are ids, add --columns 1-3.");
	if (stats->text_columns && !text_same(stats->ids, "text"))
		printf("These columns have text keys: %s.\n", stats->text_columns);
	if (stats->list_columns)
		printf("These columns have several ids in a cell: %s.\n", stats->list_columns);
	if (stats->unused_columns)
		printf("These columns are left out: %s.%s\n", stats->unused_columns,
		       stats->columns ? " Choose others with --columns." : "");
	if (stats->pruned_lookups)
		printf("Row -1 marks a pruned index, which is not counted as a lookup. The file "
		       "has %" PRIu64 " of them.\n",
		       stats->pruned_lookups);
}

static void print_json(const struct trace_stats *stats)
{
	auto_json json_t *json = schema_write(&stats_schema, stats);
	auto_free char *text = doc_dump(json, true);

	fputs(text, stdout);
}

/* Just one of `spec` and `log` is given. */
static int show_stats(const struct trace_arguments *args, struct locality *locality,
                      const struct embedding_spec *spec, const struct log *log)
{
	struct trace_stats stats = { locality_finish(locality) };

	stats.profile = profile_like(&stats.reuse);
	if (log) {
		stats.unused_columns = log_layout_columns(&log->layout, COLUMNS_LEFT_OUT);
		stats.text_columns = log_layout_columns(&log->layout, COLUMNS_OF_TEXT);
		stats.list_columns = log_layout_columns(&log->layout, COLUMNS_OF_LISTS);
		stats.pruned_lookups = log->pruned_count;
	}
	if (log && log->layout.is_click_log) {
		stats.columns = log_layout_columns(&log->layout, COLUMNS_USED);
		stats.ids = text_same(stats.columns, stats.text_columns) ? "text"
		            : log->layout.hex                            ? "hex"
		                                                         : "decimal";
	}
	if (args->json) {
		print_json(&stats);
	} else {
		if (log)
			print_reading(&stats, &log->layout);
		print_reuse(&stats.reuse,
		            spec ? spec->generator.reuse_shares : (struct numbers){ 0 });
		if (!spec)
			printf("\n; Paste this into a profile for a workload with the same "
			       "reuse:\n%s",
			       stats.profile);
	}
	schema_free(&stats_schema, &stats);
	return STATUS_OK;
}

static int stats_of_requests(const struct trace_arguments *args, struct log_file *file,
                             struct locality *locality, struct error *err)
{
	CLEANUP(request_reader_free) struct request_reader reader = { .file = file };
	struct trace_stats stats = { 0 };
	double first_ms = NAN;
	int found;

	if (args->columns || args->ids)
		return fail_input(err, "--columns and --ids are for a click log, and %s is JSON",
		                  file->bytes.name);
	for (; (found = request_reader_next(&reader, err)) > 0; stats.requests++) {
		first_ms = fmin(first_ms, reader.time_ms);
		TRY(locality_add_items(locality, reader.request.ids, reader.request.count, err));
	}
	TRY(found);
	if (!locality->lookups)
		return fail_input(err, "no request in %s has a block", file->bytes.name);
	stats.reuse = locality_finish(locality);
	stats.span_ns = (uint64_t)fmin(fmax((reader.time_ms - first_ms) * 1e6, 0), 0x1p60);
	stats.profile = doc_clean_text(
		xasprintf("[workload]\ntype = kvcache\ntrace = %s\n", file->bytes.name));
	if (args->json) {
		print_json(&stats);
	} else {
		printf("%" PRIu64 " requests to a language model%s%s. A lookup is one block of a "
		       "request, and a row is a distinct block.\n",
		       stats.requests, stats.span_ns ? ", over " : "",
		       stats.span_ns ? units_duration((double)stats.span_ns).text : "");
		print_reuse(&stats.reuse, (struct numbers){ 0 });
		printf("\n; Paste this into a profile to replay these requests:\n%s",
		       stats.profile);
	}
	schema_free(&stats_schema, &stats);
	return STATUS_OK;
}

static int stats_of_log(const struct trace_arguments *args, const char *path, struct error *err)
{
	const struct option_row ids_row = { .type = OPTION_CHOICE, .choices = LOG_IDS_CHOICES };
	CLEANUP(locality_free) struct locality locality = { 0 };
	CLEANUP(log_close) struct log log = { 0 };
	auto_words struct words columns = { 0 };
	int ids = IDS_AUTO, opened;

	if (args->ids && option_parse(&ids_row, args->ids, &ids, err) < 0)
		return with_place(err, "--ids");
	if (args->columns)
		words_split(&columns, args->columns, ',');
	TRY(parse_count("--window", args->window, REUSE_WINDOW_DEFAULT, &locality.window, err));
	/* A pipe can be opened only once, so requests are read from what the log's reader turns
	 * down. */
	opened = log_open(&log, path, &(struct log_options){ &columns, (enum id_base)ids }, err);
	if (!log_file_is_json(&log.file))
		TRY(opened);
	if (args->lookups || args->sets.count || args->workload)
		return fail_input(
			err, "--lookups, --set and --workload are for a profile, and %s is a trace",
			path);
	if (opened < 0)
		return stats_of_requests(args, &log.file, &locality, err);
	TRY(locality_add_log(&locality, &log, err));
	return show_stats(args, &locality, NULL, &log);
}

static int finish_export(struct error *err)
{
	return fflush(stdout) == 0 && !ferror(stdout) ? 0
	                                              : fail_errno(err, "cannot write the trace");
}

static int export_lookups(struct stream *stream, uint64_t lookups, struct error *err)
{
	const struct stream_shape *shape = stream->shape;
	auto_free uint64_t *items = xcalloc(shape->largest_bag, sizeof(*items));

	puts("step,table,row");
	for (uint64_t sample = 0; lookups && !ferror(stdout); sample++) {
		TRY(stream_seek(stream, sample / shape->batch, err));
		for (size_t t = 0; t < shape->table_count && lookups; t++) {
			size_t count =
				stream_items(stream, (struct stream_span){ t, sample, 1 }, items);

			for (size_t i = 0; i < count && lookups; i++, lookups--)
				printf("%" PRIu64 ",%zu,%" PRIu64 "\n", sample / shape->batch, t,
				       items[i] - shape->tables[t].first_item);
		}
	}
	return finish_export(err);
}

/* One pass, in the form that workload.trace reads. */
static int export_requests(const struct workload_spec *workload, uint64_t lookups,
                           struct error *err)
{
	CLEANUP(kv_spec_free) struct kv_spec spec = { 0 };
	CLEANUP(stream_close) struct stream stream = { 0 };

	TRY(kv_spec_read(&spec, workload, err));
	stream = kv_stream(&spec);
	TRY(stream_open(&stream, err));
	for (uint64_t step = 0; step < workload->pass_steps && lookups && !ferror(stdout); step++) {
		TRY(stream_seek(&stream, step, err));
		request_trace_print(stdout, &stream, spec.block_tokens);
		lookups -= MIN(lookups, stream.step_lookups);
	}
	return finish_export(err);
}

/* A log starts again when it ends, which makes its rows look more reused than they are. */
static int stop_at_end_of_log(struct stream *stream, bool is_asked_for, uint64_t *lookups,
                              struct error *err)
{
	uint64_t once = 0;

	for (uint64_t step = 0; once < *lookups && !stream->restarts; step++) {
		TRY(stream_seek(stream, step, err));
		once += stream->restarts && step ? 0 : stream->step_lookups;
	}
	if (!is_asked_for)
		*lookups = MIN(*lookups, once);
	else if (once + stream->step_lookups < *lookups)
		fprintf(stderr,
		        "tierbench: the log starts again after about %" PRIu64
		        " lookups, so rows are reused more often than in the real job\n",
		        once);
	return 0;
}

static int from_profile(const struct trace_arguments *args, bool export, struct error *err)
{
	CLEANUP(profile_free) struct profile profile = { 0 };
	CLEANUP(offline_cell_free) struct offline_cell workload = { 0 };
	CLEANUP(embedding_spec_free) struct embedding_spec spec = { 0 };
	CLEANUP(stream_close) struct stream stream = { 0 };
	CLEANUP(locality_free) struct locality locality = { 0 };
	uint64_t lookups;

	if (args->columns || args->ids)
		return fail_input(err, "--columns and --ids are for a click log; a profile has "
		                       "trace_columns and trace_ids");
	TRY(profile_load(&profile,
	                 &(struct profile_request){ args->operands.items[1], &args->sets,
	                                            args->lab_sizes, workload_types },
	                 err));
	TRY(offline_cell_resolve(&workload, &profile, args->workload, err));
	if (workload.cell->type == &kvcache_type) {
		TRY(parse_count("--lookups", args->lookups, UINT64_MAX, &lookups, err));
		if (export)
			return export_requests(&workload.spec, lookups, err);
		(void)fail_input(
			err, "for a KV cache, 'trace stats' needs a trace file and not a profile");
		return with_remedy(err, "name the trace, or pipe 'tierbench trace export' to "
		                        "'tierbench trace stats -'");
	}
	embedding_spec_read(&spec, &workload.spec);
	TRY(parse_count("--window", args->window, spec.generator.reuse_window, &locality.window,
	                err));
	TRY(parse_count("--lookups", args->lookups, locality.window, &lookups, err));
	stream = embedding_stream(&spec);
	TRY(stream_open(&stream, err));
	if (export)
		return export_lookups(&stream, lookups, err);
	if (stream_is_sequential(&stream))
		TRY(stop_at_end_of_log(&stream, args->lookups, &lookups, err));
	TRY(locality_add_stream(&locality, &stream, 0, lookups, err));
	return show_stats(args, &locality, &spec, NULL);
}

static int trace(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(arguments_free) struct trace_arguments args = { 0 };
	const struct flag flags[] = {
		{ "lookups", "N",
		  "How many of the profile's lookups to export or analyse. Default: one window, or "
		  "for a KV cache one pass over its requests",
		  .value = &args.lookups },
		{ "window", "N",
		  "For stats: count reuse within windows of this many lookups. Default: the "
		  "profile's reuse_window, or 4M",
		  .value = &args.window },
		{ "json", NULL, "For stats: print JSON", .present = &args.json },
		{ "columns", "LIST",
		  "The columns of a click log that hold ids, such as C1,C5-C9 or 15-40. Default: "
		  "the 26 categorical columns of a Criteo log",
		  .value = &args.columns },
		{ "ids", "KIND",
		  "How a click log's ids are written: hex, decimal or text. Default: guessed from "
		  "the first 256 KiB",
		  .value = &args.ids },
		{ "workload", "NAME",
		  "Use this workload, if the profile has several. Default: the first",
		  .value = &args.workload },
		{ "set", "SECTION.KEY=VALUE",
		  "Override a key of the profile; may be repeated. 'tierbench list options' shows "
		  "the keys",
		  .values = &args.sets },
		{ "lab-sizes", NULL, "Use the smaller sizes in the profile's [lab.*] sections",
		  .present = &args.lab_sizes },
		{ 0 },
	};
	const char *verb, *source;

	TRY(cli_parse(self, argv,
	              &(struct cli_request){ flags, &args.operands, .operands_min = 2,
	                                     .operands_max = 2 },
	              err));
	verb = args.operands.items[0];
	source = args.operands.items[1];
	if (!text_equal(verb, "export") && !text_equal(verb, "stats")) {
		(void)fail_input(err, "unknown trace action '%.60s'", verb);
		return with_remedy(err, "use export or stats");
	}
	if (text_equal(verb, "stats") && (text_equal(source, "-") || log_recognize(source)))
		return stats_of_log(&args, source, err);
	return from_profile(&args, text_equal(verb, "export"), err);
}

const struct command trace_command = {
	.name = "trace",
	.usage = "export PROFILE | stats PROFILE | stats FILE [OPTION...]",
	.summary = "Export a workload's lookups, or measure how often rows are reused",
	.description = "'export' prints the lookups that a profile's workload would make: CSV for "
		       "embedding tables, or JSON lines for a KV cache. 'stats' shows how the "
		       "lookups divide between rarely and often used rows. It reads a profile, or "
		       "a FILE that is a click log (such as Criteo's), an exported trace or a "
		       "trace of requests to a language model. For a FILE, it also prints profile "
		       "keys for a matching workload. A FILE of - means standard input.",
	.examples = "# Show the reuse in a built-in profile.\n"
		    "tierbench trace stats quick\n"
		    "# Export a million lookups, and analyse the file.\n"
		    "tierbench trace export quick --lookups 1M >lookups.csv\n"
		    "tierbench trace stats lookups.csv\n",
	.run = trace,
};
