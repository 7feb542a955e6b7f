#include "reports/formats/html/old_markup.h"

#include <ctype.h>

/* A path is encoded whole, so that no name can make it another kind of address. */
static void write_linked(FILE *out, const char *text, const char *path)
{
	if (*path) {
		fputs("<a href=\"", out);
		for (const unsigned char *c = (const unsigned char *)path; *c; c++)
			fprintf(out,
			        *c < 0x80 && (isalnum(*c) || strchr("/.-_", *c)) ? "%c" : "%%%02X",
			        *c);
		fputs("\">", out);
	}
	markup_wrap(out, "", *path ? "</a>" : "", "%s", text);
}

/* Each figure carries its heading, which a narrow screen shows beside it. */
void markup_grid(FILE *out, const struct grid *grid)
{
	fprintf(out, "<table class=\"figures%s\"><thead><tr>", grid->is_text ? " text" : "");
	for (size_t c = 0; c < grid->columns; c++)
		markup_wrap(out, "<th scope=\"col\">", "</th>", "%s", grid_at(grid, 0, c));
	fputs("</tr></thead><tbody>\n", out);
	for (size_t r = 1; r < grid_rows(grid); r++) {
		fputs("<tr><th scope=\"row\">", out);
		write_linked(out, grid_at(grid, r, 0),
		             r <= grid->links.count ? grid->links.items[r - 1] : "");
		fputs("</th>", out);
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
