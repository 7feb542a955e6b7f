/* tierbench report */
#include "cli/output.h"
#include "cli/fleet_view.h"
#include "cli/gather.h"

static int save(const struct report_format *format, const json_t *summary,
                const struct record *record, const char *name, struct error *err)
{
	auto_free char *text = NULL;

	TRY(report_render(format, summary, record, &text, err));
	return record_save(record->folder, name, text, err);
}

static json_t *summarize(const struct record *record, bool redacts)
{
	auto_json json_t *summary = summary_build(record);

	return redacts ? summary_redacted(summary) : TAKE(summary);
}

int cli_finish_result(const char *folder, bool redacts, struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_json json_t *summary = NULL;

	TRY(record_load(&record, folder, err));
	summary = summarize(&record, redacts);
	TRY(save(&json_format, summary, &record, "summary.json", err));
	TRY(save(&html_format, summary, &record, "report.html", err));
	fputc('\n', stderr);
	TRY(text_format.write(stdout, summary, &record, err));
	printf("\nReport: %s/report.html\n", folder);
	if (redacts)
		puts("Share the report alone: the raw record beside it is not redacted.");
	return (int)summary_exit_status(summary);
}

static int report_one(const char *folder, const struct output *output, bool redacts,
                      struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_json json_t *summary = NULL;
	auto_free char *text = NULL;
	const struct report_format *format;

	TRY(output_format(output, &format, err));
	TRY(record_load(&record, folder, err));
	summary = summarize(&record, redacts);
	TRY(report_render(format, summary, &record, &text, err));
	return output_write(output, text, err);
}

static int report(const struct command *self, char **argv, struct error *err)
{
	struct output output = { 0 };
	bool redacts = false;
	const struct flag flags[] = {
		OUTPUT_FLAGS(output, "text, markdown, csv, json, html, junit, ocp, benchstat or "
		                     "github-benchmark"),
		{ "redact", NULL, "Leave out host names and serials", .present = &redacts },
		{ 0 },
	};
	auto_words struct words operands = { 0 };

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands, 1, SIZE_MAX }, err));
	if (operands.count == 1 && !is_folder_of_results(operands.items[0]))
		return report_one(operands.items[0], &output, redacts, err);
	return cli_report_fleet(&operands, &output, redacts, err);
}

const struct command report_command = {
	"report", "DIR... [OPTION...]",
	"Rebuild a run's report from its raw record, or view many hosts' as a fleet", report
};
