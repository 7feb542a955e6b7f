/* tierbench compare */
#include "reports/analysis/compare/compare.h"

#include "cli/gather.h"
#include "cli/output.h"
#include "reports/pages/compare/page.h"
#include "reports/pages/compare/sentences.h"

/* Gives each side the same runs, and one of their policies. */
static int choose_policies(struct compare_request *request, const struct results *runs,
                           const struct words *policies, struct error *err)
{
	auto_words struct words known = { 0 };

	for_each(run, runs->items, runs->count)
		for_each(cell, run->summary.cells, run->summary.cell_count)
			words_add_once(&known, "%s", cell->facts.policy);
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!words_contain(&known, policies->items[side]))
			return fail_unknown(err, "policy of this run", policies->items[side],
			                    &known);
		request->runs[side] = runs;
		request->names[side] = policies->items[side];
	}
	return 0;
}

static int check_sides(const struct words *paths, const struct words *policies, bool has_history,
                       struct error *err)
{
	if (!policies->count && paths->count == SIDES)
		return 0;
	if (policies->count == SIDES && paths->count == 1 && !has_history &&
	    !text_equal_nocase(policies->items[BEFORE], policies->items[AFTER]))
		return 0;
	(void)fail_input(err, "there must be two sides");
	return with_remedy(err,
	                   "give BEFORE and AFTER; or one folder, --policies A,B and no --history");
}

/* Gives the exit status. */
static int report_comparison(const struct compare_request *request, const struct output *output,
                             const struct format *format, struct error *err)
{
	CLEANUP(comparison_free) struct comparison comparison = { 0 };
	CLEANUP(document_free) struct document doc = { 0 };
	auto_json json_t *json = NULL;

	compare_runs(request, &comparison);
	compare_describe(&comparison);
	if (format->input == FORMAT_OF_JSON)
		json = comparison_write(&comparison);
	else
		compare_page(&doc, &comparison);
	TRY(output_report(output, format, &(struct report){ &doc, json }, err));
	return (int)comparison_exit_status(&comparison);
}

static int compare(const struct command *self, char **argv, struct error *err)
{
	const char *policy_names = NULL, *gated = NULL, *threshold = NULL, *history = NULL;
	CLEANUP(gate_free) struct gate gate = { 0 };
	auto_results struct results before = { 0 };
	auto_results struct results after = { 0 };
	auto_results struct results earlier = { 0 };
	struct compare_request request = { { &before, &after },
		                           .history = &earlier,
		                           .gate = &gate };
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
	const struct format *format;

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 0, SIDES }, err));
	TRY(output_choose(&output, "comparison",
	                  FORMAT_OF_BLOCKS | FORMAT_OF_CASES | FORMAT_OF_JSON, &format, err));
	TRY(gate_init(&gate, gated, threshold, err));
	if (history && access(history, R_OK) < 0) {
		(void)fail_errno(err, "cannot read %s", history);
		return as_input_error(err);
	}
	if (only_checks)
		return STATUS_OK;

	request.of_policies = policy_names != NULL;
	if (request.of_policies)
		words_split(&policies, policy_names, ',');
	TRY(check_sides(&operands, &policies, history != NULL, err));
	TRY(gather_all(operands.items[BEFORE], NULL, &before, err));
	if (request.of_policies) {
		TRY(choose_policies(&request, &before, &policies, err));
	} else {
		TRY(gather_all(operands.items[AFTER], NULL, &after, err));
		request.names[BEFORE] = doc_clean_text(operands.items[BEFORE]);
		request.names[AFTER] = doc_clean_text(operands.items[AFTER]);
	}
	if (history) {
		gather_results(history, &gate, &earlier);
		results_sort(&earlier);
	}
	return report_comparison(&request, &output, format, err);
}

const struct command compare_command = {
	"compare", "BEFORE AFTER | DIR --policies A,B [OPTION...]",
	"Say what changed; a side is a result folder, a summary.json or a folder of those", compare
};
