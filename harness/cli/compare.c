/* tierbench compare */
#include "reports/analysis/compare/compare.h"

#include "cli/compare_sides.h"
#include "cli/gather.h"
#include "cli/output.h"
#include "reports/pages/compare/page.h"
#include "reports/pages/compare/sentences.h"

/* Between a run's own cells, what the run was ranked by always counts. */
static void gate_ranked_metrics(struct gate *gate, const struct summary *run)
{
	for_each(finding, run->findings, run->run.profile.objective ? run->finding_count : 0) {
		const struct metric *metric = summary_find_metric(run, finding->metric ?: "");

		if (finding->recommendation && metric && metric->better != BETTER_NEITHER)
			gate_add(gate, metric);
	}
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
	const char *gated = NULL, *threshold = NULL, *history = NULL;
	CLEANUP(gate_free) struct gate gate = { 0 };
	auto_results struct results before = { 0 };
	auto_results struct results after = { 0 };
	auto_results struct results earlier = { 0 };
	struct compare_request request = { { &before, &after },
		                           .history = &earlier,
		                           .gate = &gate };
	CLEANUP(side_choice_free) struct side_choice choice = { 0 };
	struct output output = { 0 };
	bool only_checks = false;
	const struct flag flags[] = {
		{ "policies", "A,B",
		  "Compare two policies, with A as the baseline and B as the candidate",
		  .value = &choice.policies },
		{ "points", "KEY=A,B",
		  "Compare two values of a swept key, with A as the baseline; may be repeated",
		  .values = &choice.points },
		GATE_FLAGS(gated, threshold),
		{ "history", "DIR",
		  "Estimate the noise between runs from the earlier results in this folder",
		  .value = &history },
		{ "strict", NULL,
		  "Exit 3 if the trials are too noisy to tell whether a gated metric changed",
		  .present = &request.is_strict },
		{ "check-options", NULL,
		  "Only check that the other options are valid. A script can do this before a long "
		  "run",
		  .present = &only_checks },
		OUTPUT_FLAGS(output, "text, markdown, json, junit or html"),
		{ 0 },
	};
	auto_words struct words operands = { 0 };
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

	TRY(side_choice_check(&choice, operands.count, history != NULL, err));
	TRY(gather_all(operands.items[BEFORE], NULL, &before, err));
	request.shares_runs = operands.count == 1;
	if (request.shares_runs)
		request.runs[AFTER] = &before;
	else
		TRY(gather_all(operands.items[AFTER], NULL, &after, err));
	TRY(gate_take_from_results(&gate, &before, err));
	TRY(side_choice_apply(&choice, &operands, &request, err));
	if (request.shares_runs && gate.is_default)
		gate_ranked_metrics(&gate, &before.items->summary);
	request.asks_for_history = history;
	if (history) {
		TRY(gather_results(history, &gate, &earlier, err));
		results_sort(&earlier);
	}
	return report_comparison(&request, &output, format, err);
}

const struct command compare_command = {
	.name = "compare",
	.usage = "BEFORE AFTER | DIR --policies A,B | DIR --points KEY=A,B [OPTION...]",
	.summary = "Compare two results, two policies or two values of a setting",
	.description =
		"Says whether each metric got better, got worse or stayed the same, allowing for "
		"the noise between trials. BEFORE and AFTER are each a result folder, a "
		"summary.json file, or a folder that contains several of those. To compare within "
		"a single result, give its folder with --policies or --points.",
	.exit_statuses = "0 if no gated metric got worse, 1 if one did, 2 for bad input, 3 if the "
			 "results cannot be compared, and 4 for data corruption.",
	.examples = "# Run a profile before and after a change, and compare the two.\n"
		    "tierbench run quick -o before\n"
		    "tierbench run quick --like before -o after\n"
		    "tierbench compare before after\n"
		    "# Let only throughput decide, ignore changes under 5%, and write Markdown.\n"
		    "tierbench compare before after --gate lookups_per_s --threshold 5% -o "
		    "comparison.md\n",
	.run = compare,
};
