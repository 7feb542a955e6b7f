/* tierbench trend */
#include "base/file.h"
#include "cli/gather.h"
#include "cli/output.h"
#include "reports/analysis/trend/follow.h"
#include "reports/pages/trend/page.h"
#include "reports/pages/trend/sentences.h"

/*
 * A baseline that was named must be read. One that only lies beside the nights must not keep the
 * dashboard from being rebuilt, so it gives a `problem`, which the caller frees.
 */
static int load_baseline(const char *named, const char *nights, const struct gate *gate,
                         struct results *baseline, char **problem, struct error *err)
{
	auto_free char *beside = xasprintf("%s/" RESULTS_BASELINE, nights);

	if (named)
		return gather_all(named, gate, baseline, err);
	if (file_is_folder(beside) && gather_all(beside, gate, baseline, err) < 0) {
		if (error_is_of_system(err))
			return error_code(err);
		*problem = doc_clean_text(xstrdup(err->what));
		results_free(baseline);
	}
	return 0;
}

static int report_trend(const struct trend *trend, const struct output *output,
                        const struct format *format, struct error *err)
{
	CLEANUP(document_free) struct document doc = { 0 };
	auto_json json_t *json = NULL;

	if (format->input == FORMAT_OF_JSON)
		json = trend_write(trend);
	else
		trend_page(&doc, trend);
	return output_report(output, format, &(struct report){ &doc, json }, err);
}

static int trend(const struct command *self, char **argv, struct error *err)
{
	const char *gated = NULL, *threshold = NULL, *pinned = NULL;
	struct output output = { 0 };
	const struct flag flags[] = {
		{ "baseline", "DIR",
		  "Measure drift from the result or results in this folder. Default: the folder "
		  "named " RESULTS_BASELINE " among the results, if there is one",
		  .value = &pinned },
		GATE_FLAGS(gated, threshold),
		OUTPUT_FLAGS(output, "text, markdown, json or html"),
		{ 0 },
	};
	CLEANUP(gate_free) struct gate gate = { 0 };
	auto_words struct words operands = { 0 };
	auto_results struct results results = { 0 };
	auto_results struct results baseline = { 0 };
	CLEANUP(trend_free) struct trend found = { 0 };
	auto_free char *baseline_problem = NULL;
	auto_free char *destination = NULL;
	const struct format *format;

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 1, SIZE_MAX }, err));
	TRY(output_choose(&output, "trend", FORMAT_OF_BLOCKS | FORMAT_OF_JSON, &format, err));
	TRY(gate_init(&gate, gated, threshold, err));
	TRY(load_baseline(pinned, operands.items[0], &gate, &baseline, &baseline_problem, err));
	for_each(folder, operands.items, operands.count)
		TRY(gather_results(*folder, &gate, &results, err));
	results_sort(&results);
	TRY(gate_take_from_results(&gate, &results, err));
	destination = output_folder(&output);
	gather_links(&results, destination);

	trend_follow(&results, &baseline, &gate, &found);
	if (!found.night_count) {
		(void)fail_input(err, "%s has no result that can be read", operands.items[0]);
		return with_remedy(err, "name a folder of result folders");
	}
	trend_describe(&found, baseline_problem);
	TRY(report_trend(&found, &output, format, err));
	return (int)found.status;
}

const struct command trend_command = {
	.name = "trend",
	.usage = "DIR... [OPTION...]",
	.summary = "Find sudden changes, slow drift and drive wear in a series of results",
	.description =
		"DIR is a folder of results, such as the one that 'tierbench nightly' fills. "
		"tierbench follows each gated metric over time, and reports when it changed, how "
		"far it has drifted from the baseline, and how fast the drive is wearing.",
	.examples = "# Start a series of results, and show its trend.\n"
		    "tierbench nightly --pin --any-machine store quick\n"
		    "tierbench trend store\n"
		    "# Write the trend as a web page with charts.\n"
		    "tierbench trend store -o trend.html\n",
	.run = trend,
};
