/* The report for a terminal. */
#include <libsmartcols.h>

#include "reports/formats/formats.h"
#include "reports/formats/view.h"
#include "reports/pages/features.h"

#define WRAP_COLUMNS 100

/* libsmartcols measures in the locale's encoding, and escapes all else. ASCII is safe in any. */
static char *to_ascii(const char *text)
{
	static const char *const spellings[][2] = {
		{ "µ", "u" }, { "±", "+-" }, { "≥", ">=" }, { "×", "x" }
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
	return MB_CUR_MAX > 1 ? xstrdup(text) : to_ascii(text);
}

void grid_write_text(FILE *out, const struct grid *grid, size_t text_columns)
{
	struct libscols_table *table = must(scols_new_table());
	auto_free char *text = NULL;

	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (size_t c = 0; c < grid->columns; c++)
		must(scols_table_new_column(table, grid_at(grid, 0, c), 0,
		                            c < text_columns ? 0 : SCOLS_FL_RIGHT));
	for (size_t r = 1; r < grid_rows(grid); r++) {
		struct libscols_line *line = must(scols_table_new_line(table, NULL));

		for (size_t c = 0; c < grid->columns; c++)
			scols_line_refer_data(line, c, for_terminal(grid_at(grid, r, c)));
	}
	if (scols_print_table_to_string(table, &text) == 0)
		fprintf(out, "%s\n", text);
	scols_unref_table(table);
}

void text_write_wrapped(FILE *out, const char *prefix, const char *paragraph)
{
	auto_free char *copy = text_flatten(for_terminal(paragraph));
	size_t indent = strlen(prefix), column = indent;

	fputs(prefix, out);
	for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
		if (column > indent && column + 1 + strlen(word) > WRAP_COLUMNS)
			column = (size_t)fprintf(out, "\n%*s", (int)indent, "") - 1;
		column += (size_t)fprintf(out, "%s%s", column > indent ? " " : "", word);
	}
	fputc('\n', out);
}

static void write_list(FILE *out, const char *prefix,
                       void (*collect)(const json_t *, struct words *), const json_t *summary)
{
	auto_words struct words lines = { 0 };

	collect(summary, &lines);
	for (size_t i = 0; i < lines.count; i++)
		text_write_wrapped(out, prefix, lines.items[i]);
}

static void write_feature(FILE *out, const char *title, const struct grid *grid)
{
	fprintf(out, "%s:\n", title);
	grid_write_text(out, grid, grid->is_text ? grid->columns : 1);
	fputc('\n', out);
}

static int write_text(FILE *out, const json_t *summary, UNUSED const struct record *record,
                      UNUSED struct error *err)
{
	auto_json json_t *policies = tables_without_probes(summary);
	CLEANUP(grid_free) struct grid headline = tables_headline(policies);
	CLEANUP(grid_free) struct grid bytes = tables_bytes(policies);
	auto_free char *title = tables_title(summary);

	fprintf(out, "%s\n\n", title);
	text_write_wrapped(out, "", doc_text(summary, "finding"));
	write_list(out, "  ", probes_identify, summary);
	fputc('\n', out);
	if (!summary_only_probes(summary)) {
		grid_write_text(out, &headline, 1);
		fputc('\n', out);
		grid_write_text(out, &bytes, 1);
		fputc('\n', out);
	}
	probes_write_matrices(out, summary, write_feature);
	features_write(out, summary, write_feature);
	probes_write_health(out, summary, write_feature);
	if (doc_get(summary, "qualification"))
		probes_write_checks(out, summary, write_feature);
	write_list(out, "", tables_cliffs, summary);
	write_list(out, "! ", tables_warnings, summary);
	if (doc_get(summary, "notice"))
		text_write_wrapped(out, "* ", doc_text(summary, "notice"));
	write_list(out, "- ", tables_notes, summary);
	write_list(out, doc_get(summary, "qualification") ? "! " : "", tables_checks, summary);
	return 0;
}

const struct report_format text_format = { "text", ".txt", write_text };

static void open_view(FILE *out, const char *title, const char *headline,
                      UNUSED const char *verdict)
{
	text_write_wrapped(out, "", title);
	fputc('\n', out);
	text_write_wrapped(out, "", headline);
	fputc('\n', out);
}

static void write_lines(FILE *out, const struct words *lines, bool are_warnings)
{
	for (size_t i = 0; i < lines->count; i++)
		text_write_wrapped(out, are_warnings ? "! " : "- ", lines->items[i]);
	fputc('\n', out);
}

const struct layout text_layout = { "text", open_view, write_lines, write_feature };
