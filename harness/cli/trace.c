/* tierbench trace */
#include "workloads/embedding/trace.h"
#include "base/units.h"
#include "cli/cli.h"
#include "reports/formats/formats.h"
#include "run/plan/sizes.h"
#include "workloads/types.h"

#define ROW_MARGIN 1.1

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

static int choose_cell(const struct profile *profile, const char *name, const struct cell **cell,
                       struct error *err)
{
	auto_words struct words known = { 0 };

	for (*cell = profile->cells; *cell < profile->cells + profile->cell_count; ++*cell) {
		if (name && !text_equal_nocase(name, (*cell)->workload_name))
			words_add(&known, "%s", (*cell)->workload_name);
		else if ((*cell)->type == &embedding_type)
			return 0;
	}
	if (known.count == profile->cell_count)
		return fail_unknown(err, "workload", name, &known);
	return fail_input(err, "only an embedding workload has an access stream");
}

/* A tier that this machine lacks counts as its ceiling, so that any stream can be seen. */
static uint64_t tier_bytes(const struct tier_request *asked, uint64_t available)
{
	return available || !asked->size.share ? plan_tier_bytes(asked, available)
	                                       : asked->max_bytes;
}

/* The stream is that of the workload's first sweep point, sized as a run here would size it. */
static int load_workload(const struct trace_arguments *args, json_t **resolved, struct error *err)
{
	CLEANUP(profile_free) struct profile profile = { 0 };
	CLEANUP(topology_free) struct topology topology = { 0 };
	CLEANUP(node_choice_free) struct node_choice nodes = { 0 };
	struct workload_context context;
	const struct cell *cell;

	TRY(profile_load(&profile,
	                 &(struct profile_request){ args->operands.items[1], &args->sets,
	                                            args->lab_sizes, workload_types },
	                 err));
	TRY(choose_cell(&profile, args->workload, &cell, err));
	TRY(topology_load("", &topology, err));
	TRY(nodes_choose(&nodes, &topology, cell, plan_confines(&profile), err));
	context = (struct workload_context){
		.seed = profile.run.seed,
		.cores = nodes.core_count,
		.memory_bytes =
			tier_bytes(&cell->tiers.of[TIER_FAST],
		                   topology_available_bytes(&topology, nodes.of[TIER_FAST])) +
			tier_bytes(&cell->tiers.of[TIER_SLOW],
		                   topology_available_bytes(&topology, nodes.of[TIER_SLOW])),
	};
	return workload_resolve(cell->type, &cell->workload, &context, resolved, err);
}

static void print_stats(const json_t *stats, const struct embedding_spec *spec)
{
	bool has_target = spec && spec->distribution == DISTRIBUTION_REUSE;
	CLEANUP(grid_free) struct grid grid = { .columns = 2 + has_target };

	printf("%.0f lookups of %.0f distinct rows. ", doc_number(stats, "lookups"),
	       doc_number(stats, "distinct_rows"));
	if (doc_count(stats, "windows"))
		printf("Shares are over %.0f window%s of %.0f lookups.\n\n",
		       doc_number(stats, "windows"), doc_count(stats, "windows") == 1 ? "" : "s",
		       doc_number(stats, "reuse_window"));
	else
		printf("That is less than a window of %.0f, so shares are over all of them.\n\n",
		       doc_number(stats, "reuse_window"));
	words_split(&grid.entries,
	            has_target ? "Uses of a row,Share of lookups,Asked for"
	                       : "Uses of a row,Share of lookups",
	            ',');
	for (size_t b = 0; b < REUSE_BINS; b++) {
		words_add(&grid.entries, "%s", units_reuse_bin(b, REUSE_BINS).text);
		words_add(&grid.entries, "%.4f",
		          json_number_value(json_array_get(doc_get(stats, "reuse_shares"), b)));
		if (has_target)
			words_add(&grid.entries, "%.4f", spec->reuse_shares[b]);
	}
	grid_write_text(stdout, &grid, 1);
}

/* Keys that make a stream with the same reuse, and give away none of the log's ids. */
static void add_profile(json_t *stats)
{
	uint64_t window =
		doc_count(stats, doc_count(stats, "windows") ? "reuse_window" : "lookups");
	auto_free char *list = NULL;
	double shares[REUSE_BINS];

	for (size_t b = 0; b < REUSE_BINS; b++) {
		shares[b] = json_number_value(json_array_get(doc_get(stats, "reuse_shares"), b));
		text_append(&list, ", ", "%.5g", shares[b]);
	}
	doc_set_text(stats, "profile",
	             "[workload]\ndistribution = reuse\nrows = %.0f\nreuse_window = "
	             "%.0f\nreuse_shares = %s\n",
	             fmax(doc_number(stats, "distinct_rows"),
	                  ceil(ROW_MARGIN * reuse_rows_needed(shares, window))),
	             (double)window, list);
}

/* What was taken for ids, so that the user can see a wrong guess. */
static void add_columns(json_t *stats, const struct log_layout *layout)
{
	auto_free char *list = NULL;

	for (size_t i = 0; i < layout->field_count; i++) {
		if (layout->fields[i] >= 0 && layout->header.count)
			text_append(&list, ",", "%s", layout->header.items[i]);
		else if (layout->fields[i] >= 0)
			text_append(&list, ",", "%zu", i + 1);
	}
	doc_set_text(stats, "columns", "%s", text_flatten(list ?: (char[]){ "" }));
	doc_set_text(stats, "ids", "%s", layout->hex ? "hex" : "decimal");
}

/* Just one of `spec` and `layout` is given. */
static int show_stats(const struct trace_arguments *args, struct locality *locality,
                      const struct embedding_spec *spec, const struct log_layout *layout)
{
	auto_json json_t *stats = locality_finish(locality);
	auto_free char *text = NULL;

	add_profile(stats);
	if (layout && layout->is_click_log)
		add_columns(stats, layout);
	if (args->json) {
		fputs(text = doc_dump(stats, true), stdout);
		return STATUS_OK;
	}
	if (doc_get(stats, "columns"))
		printf("Ids, read as %s, are from the columns %s.\n", doc_text(stats, "ids"),
		       doc_text(stats, "columns"));
	print_stats(stats, spec);
	if (!spec)
		printf("\n; A workload with this reuse, to paste into a profile:\n%s",
		       doc_text(stats, "profile"));
	return STATUS_OK;
}

static int stats_of_log(const struct trace_arguments *args, const char *path, struct error *err)
{
	const struct option_row ids_row = { .type = OPTION_CHOICE,
		                            .choices = "auto, hex, decimal" };
	CLEANUP(locality_free) struct locality locality = { 0 };
	CLEANUP(log_close) struct log log = { 0 };
	auto_words struct words columns = { 0 };
	int ids = IDS_AUTO;

	if (args->lookups || args->sets.count || args->workload)
		return fail_input(
			err, "--lookups, --set and --workload are for a profile, and %s is a trace",
			path);
	if (args->ids && option_parse(&ids_row, args->ids, &ids, err) < 0)
		return with_place(err, "--ids");
	if (args->columns)
		words_split(&columns, args->columns, ',');
	TRY(parse_count("--window", args->window, REUSE_WINDOW_DEFAULT, &locality.window, err));
	TRY(log_open(&log, path, &(struct log_options){ &columns, (enum id_base)ids }, err));
	TRY(locality_add_log(&locality, &log, err));
	return show_stats(args, &locality, NULL, &log.layout);
}

static int from_profile(const struct trace_arguments *args, bool export, struct error *err)
{
	CLEANUP(embedding_spec_free) struct embedding_spec spec = { 0 };
	CLEANUP(stream_free) struct stream stream = { 0 };
	CLEANUP(replay_close) struct replay replay = { 0 };
	CLEANUP(locality_free) struct locality locality = { 0 };
	auto_json json_t *workload = NULL;
	uint64_t lookups;

	if (args->columns || args->ids)
		return fail_input(err, "--columns and --ids are for a click log; a profile has "
		                       "trace_columns and trace_ids");
	TRY(load_workload(args, &workload, err));
	embedding_spec_from_json(&spec, doc_get(workload, "data"));
	TRY(parse_count("--window", args->window, spec.reuse_window, &locality.window, err));
	TRY(parse_count("--lookups", args->lookups, locality.window, &lookups, err));
	TRY(stream_init(&stream, &spec, err));
	if (spec.distribution == DISTRIBUTION_TRACE)
		TRY(replay_open(&replay, &spec, workload, err));
	if (export)
		return trace_write(stdout, &stream, replay.spec ? &replay : NULL, lookups, err);
	if (replay.spec)
		TRY(replay_count(&replay, lookups, &locality, err));
	else
		locality_add_stream(&locality, &stream, 0, lookups);
	return show_stats(args, &locality, &spec, NULL);
}

static int trace(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(arguments_free) struct trace_arguments args = { 0 };
	const struct flag flags[] = {
		{ "lookups", "N", "How many of a profile's lookups. Default: one window",
		  .value = &args.lookups },
		{ "window", "N",
		  "For stats: lookups in a window. Default: the profile's reuse_window, or 4M",
		  .value = &args.window },
		{ "json", NULL, "For stats: print JSON", .present = &args.json },
		{ "columns", "LIST",
		  "A click log's columns of ids, such as C1,C5-C9 or 15-40. Default: Criteo's 26",
		  .value = &args.columns },
		{ "ids", "BASE", "hex or decimal. Default: by the first 256 KiB",
		  .value = &args.ids },
		{ "workload", "NAME", "Which of the profile's workloads. Default: the first",
		  .value = &args.workload },
		{ "set", "SECTION.KEY=VALUE", "Overrides a key of the profile; may be repeated",
		  .values = &args.sets },
		{ "lab-sizes", NULL, "Use the profile's [lab.*] sizes",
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
		(void)fail_input(err, "trace cannot '%.60s'", verb);
		return with_remedy(err, "use export or stats");
	}
	if (text_equal(verb, "stats") && (text_equal(source, "-") || log_recognize(source)))
		return stats_of_log(&args, source, err);
	return from_profile(&args, text_equal(verb, "export"), err);
}

const struct command trace_command = {
	"trace", "export PROFILE | stats PROFILE | stats FILE [OPTION...]",
	"Print a workload's access stream as CSV, or measure the reuse in one or in a click log",
	trace
};
