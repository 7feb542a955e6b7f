#include "reports/formats/formats.h"

static int write_json(FILE *out, const json_t *summary, UNUSED const struct record *record,
                      UNUSED struct error *err)
{
	auto_free char *text = doc_dump(summary, true);

	fputs(text, out);
	return 0;
}

const struct report_format json_format = { "json", ".json", write_json };

const struct report_format *const report_formats[] = {
	&text_format,  &markdown_format, &csv_format,       &json_format,   &html_format,
	&junit_format, &ocp_format,      &benchstat_format, &github_format, NULL,
};

int report_render(const struct report_format *format, const json_t *summary,
                  const struct record *record, char **text, struct error *err)
{
	size_t size;
	auto_file FILE *out = must(open_memstream(text, &size));

	return format->write(out, summary, record, err);
}
