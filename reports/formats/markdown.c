/* A document for a pull request or a wiki. */
#include <ctype.h>

#include "reports/formats/format.h"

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

void markdown_write_table(FILE *out, const struct table *table)
{
	for (size_t r = 0; r < table_rows(table); r++) {
		for (size_t c = 0; c < table->columns; c++)
			write_line(out, "| ", table_at(table, r, c)->text, " ");
		fputs("|\n", out);
		for (size_t c = 0; r == 0 && c < table->columns; c++)
			fprintf(out, "|%s%s", c < table->text_columns ? "---" : "--:",
			        c + 1 == table->columns ? "|\n" : "");
	}
}

/* No line of the code can close a fence that is longer than any run of backticks in it. */
static void write_code(FILE *out, const char *code)
{
	auto_free char *fence = xstrdup("```");

	while (strstr(code, fence))
		text_append(&fence, "", "`");
	fprintf(out, "\n%s\n%s\n%s\n", fence, code, fence);
}

static bool is_in_list(const struct block *block)
{
	return block->kind == BLOCK_TEXT && block->style >= TEXT_LINE;
}

/* Each block starts with a blank line, unless it goes on with a list. */
static void write_block(FILE *out, const struct block *block, bool follows_list)
{
	static const char *const prefixes[] = {
		[TEXT_PARAGRAPH] = "\n", [TEXT_HEADING] = "\n#### ", [TEXT_FOOTNOTE] = "\n\\* "
	};

	if (block->kind == BLOCK_SECTION) {
		if (block->section.title)
			write_line(out, "\n### ", block->section.title, "\n");
		if (block->section.introduction)
			write_line(out, "\n", block->section.introduction, "\n");
	} else if (block->kind == BLOCK_TABLE) {
		if (block->table->caption)
			write_line(out, "\n#### ", block->table->caption, "\n");
		fputc('\n', out);
		markdown_write_table(out, block->table);
	} else if (is_in_list(block)) {
		fputs(follows_list ? "" : "\n", out);
		write_line(out, block->style == TEXT_WARNING ? "- ⚠ " : "- ", block->text, "\n");
	} else if (block->style == TEXT_CODE) {
		write_code(out, block->text);
	} else {
		write_line(out, prefixes[block->style], block->text, "\n");
	}
}

static void write_document(FILE *out, const struct report *report)
{
	const struct document *doc = report->document;
	size_t count;
	auto_free struct block *blocks = document_select(doc, LENGTH_BRIEF, &count);

	if (doc->title)
		write_line(out, "## ", doc->title, "\n\n");
	write_line(out, "**", doc->headline, "**\n");
	for_each(block, blocks, count)
		write_block(out, block, block > blocks && is_in_list(block - 1));
}

const struct format format_markdown = { "markdown", ".md", FORMAT_OF_BLOCKS, write_document };
