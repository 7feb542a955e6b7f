/* The report for a pull request or a wiki. */
#include <ctype.h>

#include "reports/formats/formats.h"
#include "reports/formats/html/old_markup.h"
#include "reports/formats/view.h"
#include "reports/pages/features.h"

static void write_escaped(FILE *out, const char *text)
{
	/* At the start of a line, these would begin a list or underline a heading. */
	const char *opening = text + strspn(text, " 0123456789");

	for (const char *c = text; *c; c++) {
		bool inside_word = *c == '_' && c > text && isalnum((unsigned char)c[-1]) &&
		                   isalnum((unsigned char)c[1]);
		bool opens_block =
			c == opening && strchr("+-=.)", *c) && (c[1] == ' ' || c[1] == *c);

		if ((strchr("\\`*_[]<>|&~#$", *c) && !inside_word) || opens_block)
			fputc('\\', out);
		fputc(iscntrl((unsigned char)*c) ? ' ' : *c, out);
	}
}

static void write_line(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	write_escaped(out, text);
	fputs(after, out);
}

void grid_write_markdown(FILE *out, const struct grid *grid, size_t text_columns)
{
	for (size_t r = 0; r < grid_rows(grid); r++) {
		for (size_t c = 0; c < grid->columns; c++)
			write_line(out, "| ", grid_at(grid, r, c), " ");
		fputs("|\n", out);
		for (size_t c = 0; r == 0 && c < grid->columns; c++)
			fprintf(out, "|%s%s", c < text_columns ? "---" : "--:",
			        c + 1 == grid->columns ? "|\n" : "");
	}
}

static void write_feature(FILE *out, const char *title, const struct grid *grid)
{
	if (grid->is_folded)
		markup_wrap(out, "<details><summary>", "</summary>\n\n", "%s", title);
	else
		write_line(out, "### ", title, "\n\n");
	grid_write_markdown(out, grid, grid->is_text ? grid->columns : 1);
	fputs(grid->is_folded ? "\n</details>\n\n" : "\n", out);
}

static int write_markdown(FILE *out, const json_t *summary, UNUSED const struct record *record,
                          UNUSED struct error *err)
{
	auto_json json_t *policies = tables_without_probes(summary);
	CLEANUP(grid_free) struct grid headline = tables_headline(policies);
	CLEANUP(grid_free) struct grid bytes = tables_bytes(policies);
	auto_free char *title = tables_title(summary);
	auto_words struct words identity = { 0 };
	auto_words struct words lines = { 0 };

	write_line(out, "## ", title, "\n\n");
	write_line(out, "**", doc_text(summary, "finding"), "**\n\n");
	probes_identify(summary, &identity);
	for (size_t i = 0; i < identity.count; i++)
		write_line(out, "- ", identity.items[i], i + 1 < identity.count ? "\n" : "\n\n");
	if (!summary_only_probes(summary)) {
		grid_write_markdown(out, &headline, 1);
		fputc('\n', out);
		grid_write_markdown(out, &bytes, 1);
		fputc('\n', out);
	}
	probes_write_matrices(out, summary, write_feature);
	features_write(out, summary, write_feature);
	probes_write_health(out, summary, write_feature);
	if (doc_get(summary, "qualification"))
		probes_write_checks(out, summary, write_feature);
	if (doc_get(summary, "notice"))
		write_line(out, "\\* ", doc_text(summary, "notice"), "\n\n");
	tables_cliffs(summary, &lines);
	tables_checks(summary, &lines);
	tables_warnings(summary, &lines);
	tables_notes(summary, &lines);
	for (size_t i = 0; i < lines.count; i++)
		write_line(out, "- ", lines.items[i], "\n");
	return 0;
}

const struct report_format markdown_format = { "markdown", ".md", write_markdown };

static void open_view(FILE *out, const char *title, const char *headline,
                      UNUSED const char *verdict)
{
	write_line(out, "## ", title, "\n\n");
	write_line(out, "**", headline, "**\n\n");
}

static void write_lines(FILE *out, const struct words *lines, bool are_warnings)
{
	for (size_t i = 0; i < lines->count; i++)
		write_line(out, are_warnings ? "- ⚠ " : "- ", lines->items[i], "\n");
	fputc('\n', out);
}

const struct layout markdown_layout = { "markdown", open_view, write_lines, write_feature };
