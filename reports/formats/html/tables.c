#include "reports/formats/html/tables.h"

#include <ctype.h>

#include "reports/formats/html/markup.h"

#define BAR_PERCENT_MAX 86 /* of its row; the rest is for its total */
#define LABELLED_SHARE_MIN 0.07

/* A path is encoded whole, so that no name can make it another kind of address. */
static void open_link(FILE *out, const char *path)
{
	fputs("<a href=\"", out);
	for (const unsigned char *c = (const unsigned char *)path; *c; c++)
		fprintf(out, *c < 0x80 && (isalnum(*c) || strchr("/.-_", *c)) ? "%c" : "%%%02X",
		        *c);
	fputs("\">", out);
}

static void write_entry(FILE *out, const struct table *table, size_t row, size_t column)
{
	const struct table_entry *entry = table_at(table, row, column);
	bool is_figure = row && column, is_linked = entry->link && *entry->link;

	fputs(is_figure ? "<td" : row ? "<th scope=\"row\"" : "<th scope=\"col\"", out);
	markup_tone(out, entry->tone);
	if (entry->tip)
		markup_wrap(out, " title=\"", "\"", "%s", entry->tip);
	/* A narrow screen shows each figure beside its heading. */
	if (is_figure && table->style == TABLE_PLAIN)
		markup_wrap(out, " data-name=\"", "\"", "%s", table_at(table, 0, column)->text);
	if (is_figure && table->style == TABLE_HEAT)
		fprintf(out, " style=\"--heat:%.2f\"", entry->share);
	fputc('>', out);
	if (is_linked)
		open_link(out, entry->link);
	markup_wrap(out, "", is_linked ? "</a>" : "", "%s", entry->text);
	fputs(is_figure ? "</td>" : "</th>", out);
}

static void write_rows(FILE *out, const struct table *table, const char *style)
{
	fprintf(out, "<table class=\"%s\"><thead>", style);
	for (size_t r = 0; r < table_rows(table); r++) {
		fputs("<tr>", out);
		for (size_t c = 0; c < table->columns; c++)
			write_entry(out, table, r, c);
		fputs(r ? "</tr>\n" : "</tr></thead><tbody>\n", out);
	}
	fputs("</tbody></table>\n", out);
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
		        table_at(table, 0, c)->colour % CHART_COLOURS,
		        BAR_PERCENT_MAX * part->share);
		markup_wrap(out, "title=\"", "\">", "%s", part->tip ?: part->text);
		markup_wrap(out, "", "</i>", "%s",
		            part->share > LABELLED_SHARE_MIN ? part->text : "");
	}
	markup_wrap(out, "<b>", "</b></div></div>\n", "%s", table_at(table, row, total)->text);
}

static void write_bars(FILE *out, const struct table *table)
{
	fputs("<figure class=\"wide\">\n", out);
	for (size_t r = 1; r < table_rows(table); r++)
		write_bar(out, table, r);
	fputs("<p class=\"legend\">", out);
	for_each(part, table->entries + 1, table->columns - 2)
		markup_legend_item(out, part->colour, part->text);
	fputs("</p></figure>\n", out);
}

void html_table(FILE *out, const struct table *table)
{
	if (table->caption)
		markup_wrap(out, "<figure><figcaption>", "</figcaption>", "%s", table->caption);
	switch (table->style) {
	case TABLE_PLAIN:
		write_rows(out, table,
		           table->text_columns < table->columns ? "figures" : "figures text");
		break;
	case TABLE_WIDE:
	case TABLE_HEAT:
		fputs("<div class=\"scroll\">", out);
		write_rows(out, table, table->style == TABLE_HEAT ? "heat" : "wide");
		fputs("</div>", out);
		break;
	case TABLE_FACTS:
		write_facts(out, table);
		break;
	case TABLE_BARS:
		write_bars(out, table);
		break;
	}
	if (table->caption)
		fputs("</figure>\n", out);
}
