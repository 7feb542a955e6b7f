/* What every page has: one file, which needs no network and, but for quicker tooltips, no script.
 */
#include "base/embedded.h"
#include "reports/formats/view.h"
#include "reports/pages/run/sections.h"

void html_open(FILE *out, const char *title)
{
	fputs("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	markup_wrap(out, "<title>", "</title>\n", "tierbench: %s", title);
	fprintf(out, "<style>\n%s</style></head><body><main>\n",
	        embedded_text("reports/formats/html/report.css"));
}

void html_close(FILE *out)
{
	fprintf(out, "</main><div id=\"tip\" hidden></div>\n<script>\n%s</script></body></html>\n",
	        embedded_text("reports/formats/html/report.js"));
}

void html_write_table(FILE *out, const char *title, const struct grid *grid)
{
	if (grid->is_folded)
		markup_wrap(out, "<details><summary>", "</summary>\n", "%s", title);
	else
		markup_wrap(out, "<section><h2>", "</h2>\n", "%s", title);
	markup_grid(out, grid);
	fputs(grid->is_folded ? "</details>\n" : "</section>\n", out);
}

static void open_view(FILE *out, const char *title, const char *headline, const char *verdict)
{
	html_open(out, title);
	markup_wrap(out, "<header><p class=\"kicker\">", "</p>\n", "tierbench · %s", title);
	markup_wrap(out, "<h1 data-verdict=\"", "\">", "%s", verdict);
	markup_wrap(out, "", "</h1></header>\n", "%s", headline);
}

static void write_lines(FILE *out, const struct words *lines, bool are_warnings)
{
	markup_list(out, are_warnings ? "notice" : "plain", lines);
}

const struct layout html_layout = { "html", open_view, write_lines, html_write_table, html_close };
