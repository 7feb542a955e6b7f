#include "reports/formats/format.h"

#define FORMAT_ADDRESS(name) &format_##name,
const struct format *const formats[] = { FORMATS(FORMAT_ADDRESS) NULL };

char *format_render(const struct format *format, const struct report *report)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	format->write(out, report);
	fclose(out);
	return must(text);
}

static void write_json(FILE *out, const struct report *report)
{
	auto_free char *text = doc_dump(report->json, true);

	fputs(text, out);
}

const struct format format_json = { "json", ".json", FORMAT_OF_JSON, write_json };
