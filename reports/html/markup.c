#include "reports/html/markup.h"

void markup_wrap(FILE *out, const char *before, const char *after, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	fputs(before, out);
	for (const char *c = text; *c; c++)
		fprintf(out, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
	fputs(after, out);
}

/* Each figure carries its heading, which a narrow screen shows beside it. */
void markup_grid(FILE *out, const struct grid *grid)
{
	fputs("<table class=\"figures\"><thead><tr>", out);
	for (size_t c = 0; c < grid->columns; c++)
		markup_wrap(out, "<th scope=\"col\">", "</th>", "%s", grid_at(grid, 0, c));
	fputs("</tr></thead><tbody>\n", out);
	for (size_t r = 1; r < grid_rows(grid); r++) {
		markup_wrap(out, "<tr><th scope=\"row\">", "</th>", "%s", grid_at(grid, r, 0));
		for (size_t c = 1; c < grid->columns; c++) {
			fputs("<td", out);
			if (text_equal(grid_at(grid, 0, c), "Verdict"))
				markup_wrap(out, " data-verdict=\"", "\"", "%s",
				            grid_at(grid, r, c));
			markup_wrap(out, " data-name=\"", "\">", "%s", grid_at(grid, 0, c));
			markup_wrap(out, "", "</td>", "%s", grid_at(grid, r, c));
		}
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table>\n", out);
}

void markup_list(FILE *out, const char *style, const struct words *items)
{
	if (!items->count)
		return;
	fprintf(out, "<ul class=\"%s\">", style);
	for (size_t i = 0; i < items->count; i++)
		markup_wrap(out, "<li>", "</li>\n", "%s", items->items[i]);
	fputs("</ul>\n", out);
}

void markup_legend_item(FILE *out, size_t colour, const char *name)
{
	fprintf(out, "<span><i class=\"c%zu\"></i>", colour % MARKUP_COLOURS);
	markup_wrap(out, "", "</span>", "%s", name);
}
