/* tierbench report */
#include "base/file.h"
#include "cli/cli.h"
#include "reports/formats.h"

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

/* Without a name, the output file's extension decides, and failing that it is text. */
static int choose_format(const char *name, const char *output, const struct report_format **format,
                         struct error *err)
{
	const char *extension = output ? strrchr(output, '.') : NULL;
	auto_words struct words known = { 0 };
	auto_free char *list = NULL;

	*format = &text_format;
	for (const struct report_format *const *each = report_formats; *each; each++) {
		if (name ? text_equal_nocase(name, (*each)->name)
		         : extension && text_equal_nocase(extension, (*each)->extension)) {
			*format = *each;
			return 0;
		}
		words_add(&known, "%s", (*each)->name);
	}
	if (!name)
		return 0;
	list = words_join(&known, ", ");
	(void)fail_input(err, "unknown format '%.60s'", name);
	return with_remedy(err, "use one of %s", list);
}

static int write_output(const char *path, const struct record *record, const char *text,
                        struct error *err)
{
	auto_file FILE *out = NULL;

	if (record_owns(record, path)) {
		(void)fail_input(err, "%s is part of the raw record", path);
		return with_remedy(err, "name another file with -o");
	}
	out = fopen(path, "we");
	if (out && fputs(text, out) >= 0 && fflush(out) == 0)
		return 0;
	(void)fail_errno(err, "cannot write %s", path);
	return out ? error_code(err) : as_input_error(err);
}

static int report(const struct command *self, char **argv, struct error *err)
{
	const char *name = NULL, *output = NULL;
	bool redacts = false;
	const struct flag flags[] = {
		{ "format", "NAME",
		  "text, markdown, csv, json, html, junit or ocp. Default: by the output's "
		  "extension, or text",
		  .value = &name },
		{ "output", "FILE", "Write here instead of to stdout", 'o', .value = &output },
		{ "redact", NULL, "Leave out the host's name and all serials",
		  .present = &redacts },
		{ 0 },
	};
	CLEANUP(record_free) struct record record = { 0 };
	auto_words struct words operands = { 0 };
	auto_json json_t *summary = NULL;
	auto_free char *text = NULL;
	const struct report_format *format;

	TRY(cli_parse(
		self, argv,
		&(struct cli_request){ flags, &operands, .operands_min = 1, .operands_max = 1 },
		err));
	TRY(choose_format(name, output, &format, err));
	TRY(record_load(&record, operands.items[0], err));
	summary = summarize(&record, redacts);
	TRY(report_render(format, summary, &record, &text, err));
	if (output && !text_equal(output, "-"))
		return write_output(output, &record, text, err);
	fputs(text, stdout);
	return STATUS_OK;
}

const struct command report_command = { "report", "DIR [OPTION...]",
	                                "Rebuild a report from a result folder's raw record",
	                                report };
