#include "reports/formats/html/markup.h"

#include <ctype.h>

void markup_wrap(FILE *out, const char *before, const char *after, const char *format, ...)
{
	auto_free char *text = FORMATTED(format);

	fputs(before, out);
	for (const char *c = text; *c; c++)
		fprintf(out, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
	fputs(after, out);
}

void markup_tone(FILE *out, enum tone tone)
{
	static const char *const names[] = {
		[TONE_UNSURE] = "not-judged",
		[TONE_GOOD] = "pass",
		[TONE_WARNING] = "warn",
		[TONE_BAD] = "fail",
	};

	if (tone != TONE_NONE)
		fprintf(out, " data-verdict=\"%s\"", names[tone]);
}

void markup_legend_item(FILE *out, size_t colour, const char *name)
{
	fprintf(out, "<span><i class=\"c%zu\"></i>", colour % CHART_COLOURS);
	markup_wrap(out, "", "</span>", "%s", name);
}

/* A path is encoded whole, so that no name can make it another kind of address. */
void markup_open_link(FILE *out, const char *path)
{
	fputs("<a href=\"", out);
	for (const unsigned char *c = (const unsigned char *)path; *c; c++)
		fprintf(out, *c < 0x80 && (isalnum(*c) || strchr("/.-_", *c)) ? "%c" : "%%%02X",
		        *c);
	fputs("\">", out);
}
