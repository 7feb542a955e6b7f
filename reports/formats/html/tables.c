#include "reports/formats/html/tables.h"

#include "reports/formats/html/markup.h"

#define BAR_PERCENT_MAX 86 /* of its row; the rest is for its total */
#define LABELLED_SHARE_MIN 0.1
#define LONG_WORD_MIN 28  /* characters; such a word may break */
#define ROOMY_TEXT_MIN 14 /* such a text has a whole line on a phone */

static bool has_long_word(const char *text)
{
	for (; *text; text += strcspn(text, " "), text += strspn(text, " "))
		if (strcspn(text, " ") >= LONG_WORD_MIN)
			return true;
	return false;
}

static void write_marked(FILE *out, const struct table_entry *entry)
{
	auto_words struct words words = { 0 };

	words_split(&words, entry->text, ' ');
	for_each(word, words.items, words.count) {
		bool is_marked = words_contain(&entry->marks, *word);

		fputs(word == words.items ? "" : " ", out);
		markup_wrap(out, is_marked ? "<mark>" : "", is_marked ? "</mark>" : "", "%s",
		            *word);
	}
}

static void write_content(FILE *out, const struct table_entry *entry)
{
	bool is_linked = entry->link && *entry->link;

	if (is_linked)
		markup_open_link(out, entry->link);
	if (entry->marks.count)
		write_marked(out, entry);
	else
		markup_wrap(out, "", "", "%s", entry->text);
	fputs(is_linked ? "</a>" : "", out);
	if (entry->also.link) {
		fputs(" · ", out);
		markup_open_link(out, entry->also.link);
		markup_wrap(out, "", "</a>", "%s", entry->also.text);
	}
}

static void write_entry(FILE *out, const struct table *table, size_t row, size_t column)
{
	const struct table_entry *entry = table_at(table, row, column);
	bool is_figure = row && column;

	fputs(is_figure ? "<td" : row ? "<th scope=\"row\"" : "<th scope=\"col\"", out);
	if (column < table->text_columns)
		fprintf(out, " class=\"text%s%s\"",
		        strlen(entry->text) >= ROOMY_TEXT_MIN ? " roomy" : "",
		        has_long_word(entry->text) ? " long" : "");
	markup_tone(out, entry->tone);
	if (entry->tip)
		markup_wrap(out, " title=\"", "\"", "%s", entry->tip);
	/* A narrow screen shows each figure beside its heading. */
	if (is_figure && table->style == TABLE_PLAIN)
		markup_wrap(out, " data-name=\"", "\"", "%s", table_at(table, 0, column)->text);
	if (is_figure && table->style == TABLE_HEAT)
		fprintf(out, " style=\"--heat:%.2f\"", entry->share);
	fputc('>', out);
	write_content(out, entry);
	fputs(is_figure ? "</td>" : "</th>", out);
}

static void write_rows(FILE *out, const struct table *table, const char *style)
{
	fprintf(out, "<div class=\"scroll\"><table class=\"%s\"><thead>", style);
	for (size_t r = 0; r < table_rows(table); r++) {
		fputs("<tr>", out);
		for (size_t c = 0; c < table->columns; c++)
			write_entry(out, table, r, c);
		fputs(r ? "</tr>\n" : "</tr></thead><tbody>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
}

static void write_facts(FILE *out, const struct table *table)
{
	fputs("<dl>\n", out);
	for (size_t r = 1; r < table_rows(table); r++) {
		markup_wrap(out, "<dt>", "</dt>", "%s", table_at(table, r, 0)->text);
		markup_wrap(out, "<dd>", "</dd>\n", "%s", table_at(table, r, 1)->text);
	}
	fputs("</dl>\n", out);
}

static bool has_legend(const struct table *bars)
{
	return bars->columns > 3;
}

static void write_bar(FILE *out, const struct table *table, size_t row)
{
	size_t total = table->columns - 1;

	markup_wrap(out, "<div class=\"bar\"><span>", "</span><div>", "%s",
	            table_at(table, row, 0)->text);
	for (size_t c = 1; c < total; c++) {
		const struct table_entry *part = table_at(table, row, c);

		if (!(part->share > 0))
			continue;
		fprintf(out, "<i class=\"c%zu\" style=\"width:%.2f%%\" ",
		        (has_legend(table) ? table_at(table, 0, c) : part)->colour % CHART_COLOURS,
		        BAR_PERCENT_MAX * part->share);
		markup_wrap(out, "title=\"", "\">", "%s", part->tip ?: part->text);
		markup_wrap(out, "", "</i>", "%s",
		            has_legend(table) && part->share > LABELLED_SHARE_MIN ? part->text
		                                                                  : "");
	}
	markup_wrap(out, "<b>", "</b></div></div>\n", "%s", table_at(table, row, total)->text);
}

static void write_bars(FILE *out, const struct table *table)
{
	fputs("<div class=\"bars\" role=\"group\" tabindex=\"0\" aria-label=\"Bars. The arrow keys "
	      "read their values.\">\n",
	      out);
	for (size_t r = 1; r < table_rows(table); r++)
		write_bar(out, table, r);
	fputs("</div>", out);
	if (!has_legend(table))
		return;
	fputs("<p class=\"legend\">", out);
	for_each(part, table->entries + 1, table->columns - 2)
		markup_legend_item(out, part->colour, part->text);
	fputs("</p>", out);
}

void html_table(FILE *out, const struct table *table)
{
	bool is_figure = table->caption || table->style == TABLE_BARS;

	fputs(is_figure ? "<figure>" : "", out);
	if (table->caption)
		markup_wrap(out, "<figcaption>", "</figcaption>", "%s", table->caption);
	switch (table->style) {
	case TABLE_PLAIN:
		write_rows(out, table, "figures");
		break;
	case TABLE_WIDE:
		write_rows(out, table, "wide");
		break;
	case TABLE_HEAT:
		write_rows(out, table, "heat");
		break;
	case TABLE_FACTS:
		write_facts(out, table);
		break;
	case TABLE_BARS:
		write_bars(out, table);
		break;
	}
	fputs(is_figure ? "</figure>\n" : "", out);
}
