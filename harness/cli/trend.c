/* tierbench trend */
#include "reports/analysis/trend/trend.h"

#include "base/file.h"
#include "cli/output.h"

static int trend(const struct command *self, char **argv, struct error *err)
{
	const char *gated = NULL, *threshold = NULL, *pinned = NULL, *format;
	struct output output = { 0 };
	const struct flag flags[] = {
		{ "baseline", "DIR",
		  "The run or runs to measure drift from. Default: DIR/" RESULTS_BASELINE
		  ", if it is there",
		  .value = &pinned },
		GATE_FLAGS(gated, threshold),
		OUTPUT_FLAGS(output, "text, markdown, json or html"),
		{ 0 },
	};
	CLEANUP(gate_free) struct gate gate = { 0 };
	auto_words struct words operands = { 0 };
	auto_json json_t *results = json_array();
	auto_json json_t *baseline = NULL;
	auto_json json_t *found = NULL;
	auto_free char *beside = NULL;
	bool has_bad_baseline = false;

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 1, SIZE_MAX }, err));
	TRY(output_view_format(&output, &trend_view, &format, err));
	TRY(gate_init(&gate, gated, threshold, err));
	beside = xasprintf("%s/" RESULTS_BASELINE, operands.items[0]);
	if (pinned || file_is_folder(beside)) {
		baseline = json_array();
		has_bad_baseline = results_load(pinned ?: beside, &gate, baseline, err) < 0;
	}
	if (has_bad_baseline && pinned)
		return error_code(err);
	for (size_t i = 0; i < operands.count; i++)
		results_gather(operands.items[i], &gate, results);
	output_link(&output, results);
	found = trend_build(results, has_bad_baseline ? NULL : baseline, &gate);
	if (has_bad_baseline)
		doc_append_text(doc_get(found, "warnings"),
		                "No drift was measured from the baseline: %s.", err->what);
	if (!json_array_size(doc_get(found, "nights"))) {
		(void)fail_input(err, "%s has no result that can be read", operands.items[0]);
		return with_remedy(err, "name a folder of result folders");
	}
	TRY(output_write_view(&output, &trend_view, found, err));
	return doc_flag(found, "worse_than_baseline") ? STATUS_CHECK_FAILED : STATUS_OK;
}

const struct command trend_command = {
	"trend", "DIR... [OPTION...]",
	"Find change points, drift and wear in a folder of nightly results", trend
};
