/* A document for a terminal. */
#include <libsmartcols.h>

#include "reports/formats/format.h"

#define WRAP_COLUMNS 100
/* Of a short report. With the line on --verbose and those that a run adds, it is 30 at most. */
#define SHORT_LINES_MAX 25

/* libsmartcols measures in the locale's encoding, and escapes all else. ASCII is safe in any. */
static char *to_ascii(const char *text)
{
	static const char *const spellings[][2] = {
		{ "µ", "u" }, { "±", "+-" }, { "≥", ">=" }, { "×", "x" }, { "…", "..." }
	};
	char *plain = xstrdup("");

	while (*text) {
		size_t i = 0;

		while (i < ARRAY_SIZE(spellings) && !text_after(text, spellings[i][0]))
			i++;
		if (i < ARRAY_SIZE(spellings)) {
			text_append(&plain, "", "%s", spellings[i][1]);
			text += strlen(spellings[i][0]);
		} else {
			text_append(&plain, "", "%c", *text++);
		}
	}
	return plain;
}

static char *for_terminal(const char *text)
{
	return text_flatten(MB_CUR_MAX > 1 ? xstrdup(text) : to_ascii(text));
}

void text_write_table(FILE *out, const struct table *table)
{
	struct libscols_table *aligned = must(scols_new_table());
	auto_free char *text = NULL;

	scols_table_set_termforce(aligned, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(aligned, "  ");
	scols_table_enable_noheadings(aligned, table->style == TABLE_FACTS);
	for (size_t c = 0; c < table->columns; c++) {
		auto_free char *name = for_terminal(table_at(table, 0, c)->text);

		must(scols_table_new_column(aligned, name, 0,
		                            c < table->text_columns ? 0 : SCOLS_FL_RIGHT));
	}
	for (size_t r = 1; r < table_rows(table); r++) {
		struct libscols_line *line = must(scols_table_new_line(aligned, NULL));

		for (size_t c = 0; c < table->columns; c++)
			scols_line_refer_data(line, c, for_terminal(table_at(table, r, c)->text));
	}
	if (scols_print_table_to_string(aligned, &text) == 0)
		fprintf(out, "%s\n", text);
	scols_unref_table(aligned);
}

/* Later lines are indented as far as the prefix reaches. */
static void write_wrapped(FILE *out, const char *prefix, const char *paragraph)
{
	auto_free char *copy = for_terminal(paragraph);
	size_t indent = strlen(prefix), column = indent;

	fputs(prefix, out);
	for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
		if (column > indent && column + 1 + strlen(word) > WRAP_COLUMNS)
			column = (size_t)fprintf(out, "\n%*s", (int)indent, "") - 1;
		column += (size_t)fprintf(out, "%s%s", column > indent ? " " : "", word);
	}
	fputc('\n', out);
}

static void write_unwrapped(FILE *out, const char *text, const char *after)
{
	auto_free char *copy = for_terminal(text);

	fprintf(out, "%s%s", copy, after);
}

static void write_code(FILE *out, const char *code)
{
	auto_free char *copy = xstrdup(code);

	for_each_line(line, copy)
		write_unwrapped(out, line, "\n");
}

static void write_block(FILE *out, const struct block *block)
{
	static const char *const prefixes[] = {
		[TEXT_FOOTNOTE] = "* ", [TEXT_INDENTED] = "  ", [TEXT_ITEM] = "- ",
		[TEXT_NOTE] = "- ",     [TEXT_WARNING] = "! ",
	};

	if (block->kind == BLOCK_SECTION) {
		if (block->section.title)
			write_unwrapped(out, block->section.title, ":\n");
		if (block->section.introduction)
			write_wrapped(out, "", block->section.introduction);
	} else if (block->kind == BLOCK_TABLE) {
		if (block->table->caption)
			write_unwrapped(out, block->table->caption, ":\n");
		text_write_table(out, block->table);
	} else if (block->style == TEXT_CODE) {
		write_code(out, block->text);
	} else {
		write_wrapped(out, prefixes[block->style] ?: "", block->text);
	}
}

/* Sections, tables and paragraphs stand apart, and so do the remarks; other lines stay together. */
static bool needs_gap(const struct block *previous, const struct block *block)
{
	if (!previous)
		return block->kind != BLOCK_TEXT || block->style != TEXT_INDENTED ||
		       block->detail != DETAIL_MAIN;
	if (previous->kind == BLOCK_SECTION)
		return false;
	return previous->kind != BLOCK_TEXT || block->kind != BLOCK_TEXT ||
	       block->style <= TEXT_HEADING || block->detail != previous->detail;
}

static bool continues_list(const struct block *previous, const struct block *block)
{
	return previous && previous->kind == BLOCK_TEXT && block->kind == BLOCK_TEXT &&
	       block->style >= TEXT_LINE && block->style == previous->style;
}

static void write_first_rows(FILE *out, const struct block *block, size_t most)
{
	struct table part = *block->table;
	size_t rows = table_rows(&part) - 1;

	/* The line that counts the rest takes the room of one row. */
	part.count = rows > most + 1 ? (most + 1) * part.columns : part.count;
	write_block(out, &(struct block){ BLOCK_TABLE, .table = &part });
	if (rows > most + 1)
		fprintf(out, "and %zu more rows\n", rows - most);
}

/* Each table has at most `most` rows, and each list as many items. The caller frees the text. */
static char *render(const struct document *doc, enum length length, size_t most)
{
	size_t count, size, listed = 0;
	auto_free struct block *blocks = document_select(doc, length, &count);
	char *text = NULL;
	FILE *out = must(open_memstream(&text, &size));

	if (doc->title)
		write_unwrapped(out, doc->title, "\n\n");
	write_wrapped(out, "", doc->headline);
	for_each(block, blocks, count) {
		const struct block *previous = block == blocks ? NULL : block - 1;

		listed = continues_list(previous, block) ? listed + 1 : 1;
		if (needs_gap(previous, block))
			fputc('\n', out);
		if (block->kind == BLOCK_TABLE)
			write_first_rows(out, block, most);
		else if (listed <= most)
			write_block(out, block);
		else if (block + 1 == blocks + count || !continues_list(block, block + 1))
			fprintf(out, "  and %zu more\n", listed - most);
	}
	fclose(out);
	return must(text);
}

/* Where the text's first lines end, or NULL if it has no more than those. */
static char *after_lines(char *text, size_t lines)
{
	for (; text && lines; lines--)
		text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
	return text && *text ? text : NULL;
}

static void write_document(FILE *out, const struct report *report)
{
	auto_free char *text = render(report->document, LENGTH_BRIEF, SIZE_MAX / 2);
	auto_free char *part = NULL;
	char *excess = NULL;

	for (size_t most = SHORT_LINES_MAX; report->rest_hint && most && (!part || excess);
	     most--) {
		free(part);
		part = render(report->document, LENGTH_SHORT, most);
		excess = after_lines(part, SHORT_LINES_MAX);
	}
	if (excess)
		*excess = '\0';
	fputs(part ?: text, out);
	if (part && !text_equal(part, text))
		fprintf(out, "\n%s\n", report->rest_hint);
}

const struct format format_text = { "text", ".txt", FORMAT_OF_BLOCKS, write_document };
