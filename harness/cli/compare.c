/* tierbench compare */
#include "reports/analysis/compare/compare.h"

#include "cli/output.h"

/* Gives each side the same runs, with just one policy's cells. */
static int split_by_policy(struct compare_request *request, const json_t *runs,
                           const struct words *policies, struct error *err)
{
	json_t *run, *cell;
	size_t i, c;

	for (int side = 0; side < SIDES; side++) {
		auto_words struct words known = { 0 };

		json_array_foreach(runs, i, run) {
			json_t *part = json_copy(run), *cells = json_array();

			json_array_foreach(doc_get(run, "cells"), c, cell) {
				if (text_equal_nocase(doc_text(cell, "policy"),
				                      policies->items[side]))
					json_array_append(cells, cell);
				if (!words_contain(&known, doc_text(cell, "policy")))
					words_add(&known, "%s", doc_text(cell, "policy"));
			}
			json_object_set_new(part, "cells", cells);
			json_array_append_new(request->runs[side], part);
		}
		if (!words_contain(&known, policies->items[side]))
			return fail_unknown(err, "policy of this run", policies->items[side],
			                    &known);
		request->names[side] = policies->items[side];
	}
	return 0;
}

static int load_sides(struct compare_request *request, const struct words *paths,
                      const struct words *policies, struct error *err)
{
	auto_json json_t *runs = json_array();

	if (paths->count != (request->of_policies ? 1 : SIDES) ||
	    (request->of_policies && (policies->count != SIDES || request->history ||
	                              text_equal_nocase(policies->items[0], policies->items[1])))) {
		(void)fail_input(err, "there must be two sides");
		return with_remedy(
			err,
			"give BEFORE and AFTER; or one folder, --policies A,B and no --history");
	}
	if (request->of_policies) {
		TRY(results_load(paths->items[0], NULL, runs, err));
		return split_by_policy(request, runs, policies, err);
	}
	for (int side = 0; side < SIDES; side++) {
		request->names[side] = paths->items[side];
		TRY(results_load(paths->items[side], NULL, request->runs[side], err));
	}
	return 0;
}

static void request_free(struct compare_request *request)
{
	json_decref(request->runs[BEFORE]);
	json_decref(request->runs[AFTER]);
	json_decref(request->history);
}

static int compare(const struct command *self, char **argv, struct error *err)
{
	const char *policy_names = NULL, *gated = NULL, *threshold = NULL, *history = NULL, *format;
	CLEANUP(gate_free) struct gate gate = { 0 };
	CLEANUP(request_free)
	struct compare_request request = { { json_array(), json_array() }, .gate = &gate };
	struct output output = { 0 };
	bool only_checks = false;
	const struct flag flags[] = {
		{ "policies", "A,B", "Compare two policies of one run: B against A",
		  .value = &policy_names },
		GATE_FLAGS(gated, threshold),
		{ "history", "DIR",
		  "A folder of earlier results, from which to take the noise between runs",
		  .value = &history },
		{ "strict", NULL, "Exit 3 if a gated metric is inconclusive",
		  .present = &request.is_strict },
		{ "check-options", NULL,
		  "Check the other options, and stop; for scripts, before a long run",
		  .present = &only_checks },
		OUTPUT_FLAGS(output, "text, markdown, json, junit or html"),
		{ 0 },
	};
	auto_words struct words operands = { 0 };
	auto_words struct words policies = { 0 };
	auto_json json_t *comparison = NULL;

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 0, SIDES }, err));
	TRY(output_view_format(&output, &compare_view, &format, err));
	TRY(gate_init(&gate, gated, threshold, err));
	request.keeps_histograms = text_equal(format, "html");
	request.of_policies = policy_names;
	words_split(&policies, policy_names ?: "", ',');
	if (history && access(history, R_OK) < 0) {
		(void)fail_errno(err, "cannot read %s", history);
		return as_input_error(err);
	}
	if (only_checks)
		return STATUS_OK;
	if (history) {
		request.history = json_array();
		results_gather(history, &gate, request.history);
		results_sort(request.history);
	}
	TRY(load_sides(&request, &operands, &policies, err));
	comparison = compare_build(&request);
	TRY(output_write_view(&output, &compare_view, comparison, err));
	return (int)compare_exit_status(comparison);
}

const struct command compare_command = {
	"compare", "BEFORE AFTER | DIR --policies A,B [OPTION...]",
	"Say what changed; a side is a result folder, a summary.json or a folder of those", compare
};
