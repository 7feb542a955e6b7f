/* tierbench report */
#include "cli/fleet_view.h"
#include "cli/gather.h"
#include "cli/output.h"
#include "reports/analysis/run/redact.h"
#include "reports/run_report.h"

static int load(const char *folder, bool redacts, struct record *record, struct summary *summary,
                struct error *err)
{
	TRY(record_open(record, folder, err));
	TRY(run_summarize(record, summary, err));
	if (redacts)
		summary_redact(summary);
	return 0;
}

static int save(const struct format *format, const struct summary *summary,
                const struct record *record, const char *name, struct error *err)
{
	auto_free char *text = NULL;

	TRY(run_render(format, summary, record, NULL, &text, err));
	return record_save(record->folder, name, text, err);
}

int cli_finish_result(const char *folder, const struct finish_options *options, struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_summary struct summary summary = { 0 };
	auto_free char *word = text_flatten(text_shell_quote(folder));
	auto_free char *hint =
		xasprintf("For the full report: tierbench report %s --verbose", word);
	auto_free char *text = NULL;

	TRY(load(folder, options->redacts, &record, &summary, err));
	TRY(save(&format_json, &summary, &record, "summary.json", err));
	TRY(save(&format_html, &summary, &record, "report.html", err));
	TRY(run_render(&format_text, &summary, &record, options->is_verbose ? NULL : hint, &text,
	               err));
	fputc('\n', stderr);
	printf("%s%sReport: %s/report.html\n", text, options->is_verbose ? "\n" : "", folder);
	if (options->redacts)
		puts("Share only the report: the raw record in the same folder is not redacted.");
	return (int)(options->is_strict ? summary_strict_exit_status(&summary)
	                                : summary_exit_status(&summary));
}

static int report_one(const char *folder, const struct output *output, bool redacts, bool is_strict,
                      struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_summary struct summary summary = { 0 };
	auto_free char *text = NULL;
	const struct format *format;

	TRY(output_choose(output, "report", FORMAT_OF_ANY, &format, err));
	TRY(load(folder, redacts, &record, &summary, err));
	TRY(run_render(format, &summary, &record, output_rest_hint(output), &text, err));
	TRY(output_write(output, text, err));
	return (int)(is_strict ? summary_strict_exit_status(&summary) : STATUS_OK);
}

static int report(const struct command *self, char **argv, struct error *err)
{
	struct output output = { 0 };
	bool redacts = false, is_strict = false;
	const struct flag flags[] = {
		OUTPUT_FLAGS(output, "text, markdown, csv, json, html, junit, ocp, benchstat, "
		                     "github-benchmark, trials-csv, series-csv or openmetrics"),
		{ "redact", NULL, "Leave host names and serial numbers out of the report",
		  .present = &redacts },
		STRICT_FLAG(is_strict),
		{ 0 },
	};
	auto_words struct words operands = { 0 };

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 1, SIZE_MAX }, err));
	if (operands.count == 1 && !is_folder_of_results(operands.items[0]))
		return report_one(operands.items[0], &output, redacts, is_strict, err);
	return cli_report_fleet(&operands, &output, redacts, is_strict, err);
}

const struct command report_command = {
	.name = "report",
	.usage = "DIR... [OPTION...]",
	.summary = "Show or export a run's report, or one report for many hosts",
	.description = "Given one result folder, rebuilds that run's report from its raw readings. "
		       "Given several, or a folder that contains several, shows them together as a "
		       "fleet and points out the hosts that need attention.",
	.examples = "# Make a result, and print its full report.\n"
		    "tierbench run quick -o first\n"
		    "tierbench report first --verbose\n"
		    "# Write a web page that has no host names or serial numbers.\n"
		    "tierbench report first --redact -o shared.html\n",
	.run = report,
};
