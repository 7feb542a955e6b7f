#include "reports/formats/format.h"

#define FORMAT_ADDRESS(name) &format_##name,
const struct format *const formats[] = { FORMATS(FORMAT_ADDRESS) NULL };

int format_render(const struct format *format, const struct report *report, char **text,
                  struct error *err)
{
	size_t size;
	auto_file FILE *out = must(open_memstream(text, &size));

	if (format->write_record)
		return format->write_record(out, report, err);
	format->write(out, report);
	return 0;
}

static void write_json(FILE *out, const struct report *report)
{
	auto_free char *text = doc_dump(report->json, true);

	fputs(text, out);
}

const struct format format_json = { "json", ".json", FORMAT_OF_JSON, write_json };
