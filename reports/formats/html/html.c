/* A document as one file, which needs no network and, but for its tooltips, no script. */
#include <ctype.h>

#include "base/embedded.h"
#include "reports/formats/format.h"
#include "reports/formats/html/markup.h"
#include "reports/formats/html/svg.h"
#include "reports/formats/html/tables.h"

/* The element around a run of blocks of one kind. */
struct group {
	const char *open, *close;
};

static const struct group no_group = { "", "" };

static const struct group *group_of(const struct block *block)
{
	static const struct group plain = { "<ul class=\"plain\">", "</ul>\n" },
				  notes = { "<ul class=\"note\">", "</ul>\n" },
				  warnings = { "<ul class=\"notice\">", "</ul>\n" };
	static const struct group figures[] = {
		[CHART_SMALL] = { "<div class=\"charts four\">\n", "</div>\n" },
		[CHART_MEDIUM] = { "<div class=\"charts three\">\n", "</div>\n" },
		[CHART_LARGE] = { "<div class=\"charts two\">\n", "</div>\n" },
	};

	if (block->kind == BLOCK_CHART)
		return &figures[block->chart->size];
	if (block->kind == BLOCK_TABLE && block->table->style == TABLE_HEAT)
		return &figures[CHART_LARGE];
	if (block->kind != BLOCK_TEXT || block->style < TEXT_LINE)
		return &no_group;
	return block->style == TEXT_WARNING ? &warnings
	       : block->style == TEXT_NOTE  ? &notes
	                                    : &plain;
}

static void write_text(FILE *out, enum text_style style, const char *text)
{
	static const struct group tags[] = {
		[TEXT_PARAGRAPH] = { "<p>", "</p>\n" },
		[TEXT_HEADING] = { "<h3>", "</h3>\n" },
		[TEXT_CODE] = { "<pre>", "</pre>\n" },
		[TEXT_FOOTNOTE] = { "<p class=\"notice\">* ", "</p>\n" },
		[TEXT_LINE] = { "<li>", "</li>\n" },
	};
	const struct group *tag = &tags[MIN(style, TEXT_LINE)];

	markup_wrap(out, tag->open, tag->close, "%s", text);
}

/* A section that names no id is known by its place among the blocks. */
static void write_id(FILE *out, const char *before, const struct section *section, size_t place)
{
	if (section->id)
		markup_wrap(out, before, "\"", "%s", section->id);
	else
		fprintf(out, "%spart%zu\"", before, place);
}

static bool is_titled_section(const struct block *block)
{
	return block->kind == BLOCK_SECTION && block->section.title;
}

static void write_contents(FILE *out, const struct block *blocks, size_t count)
{
	fputs("<nav aria-label=\"Contents\"><b>Contents</b><ul>", out);
	for_each(block, blocks, count) {
		if (!is_titled_section(block))
			continue;
		write_id(out, "<li><a href=\"#", &block->section, (size_t)(block - blocks));
		markup_wrap(out, ">", "</a></li>", "%s", block->section.title);
	}
	fputs("</ul></nav>\n", out);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '-' || c == '_';
}

/* The link whose name is the whole word at `at`, or NULL. */
static const struct named_link *link_at(const struct document *doc, const char *at)
{
	for_each(link, doc->links,
	         at == doc->headline || !is_in_name(at[-1]) ? doc->link_count : 0) {
		const char *rest = *link->name ? text_after(at, link->name) : NULL;

		if (rest && !is_in_name(*rest) && !(*rest == '.' && is_in_name(rest[1])))
			return link;
	}
	return NULL;
}

static void write_headline(FILE *out, const struct document *doc)
{
	fputs("<h1", out);
	markup_tone(out, doc->verdict);
	fputc('>', out);
	for (const char *at = doc->headline; *at;) {
		const struct named_link *link = link_at(doc, at);
		size_t length = link ? strlen(link->name) : 1;

		if (link)
			markup_open_link(out, link->path);
		markup_wrap(out, "", link ? "</a>" : "", "%.*s", (int)length, at);
		at += length;
	}
	fputs("</h1>\n", out);
}

/* Gives the tag that closes it. */
static const char *open_section(FILE *out, const struct section *section, size_t place)
{
	fputs(section->is_folded ? "<details" : "<section", out);
	write_id(out, " id=\"", section, place);
	fputc('>', out);
	if (section->is_folded)
		markup_wrap(out, "<summary>", "</summary>\n", "%s", section->title ?: "");
	else if (section->title)
		markup_wrap(out, "<h2>", "</h2>\n", "%s", section->title);
	if (section->introduction)
		write_text(out, TEXT_PARAGRAPH, section->introduction);
	return section->is_folded ? "</details>\n" : "</section>\n";
}

/* The answer and its warnings have no titles. The contents come after them. */
static void write_body(FILE *out, const struct document *doc)
{
	size_t count;
	auto_free struct block *blocks = document_select(doc, LENGTH_FULL, &count);
	const struct group *group = &no_group;
	const char *section_end = "</header>\n";
	bool has_contents = false;

	if (doc->expiry.notice) {
		fprintf(out, "<ul class=\"notice\" data-from=\"%.0f\" hidden>", doc->expiry.time_s);
		markup_wrap(out, "<li>", "</li></ul>\n", "%s", doc->expiry.notice);
	}
	markup_wrap(out, "<header><p class=\"kicker\">", "</p>\n", "tierbench · %s%s%s",
	            doc->title ?: "", doc->date ? " · " : "", doc->date ?: "");
	write_headline(out, doc);
	for_each(block, blocks, count) {
		if (group_of(block) != group)
			fprintf(out, "%s%s", group->close, group_of(block)->open);
		group = group_of(block);
		switch (block->kind) {
		case BLOCK_SECTION:
			fputs(section_end, out);
			if (is_titled_section(block) && !has_contents)
				write_contents(out, blocks, count);
			has_contents |= is_titled_section(block);
			section_end = open_section(out, &block->section, (size_t)(block - blocks));
			break;
		case BLOCK_TEXT:
			write_text(out, block->style, block->text);
			break;
		case BLOCK_TABLE:
			html_table(out, block->table);
			break;
		case BLOCK_CHART:
			svg_figure(out, block->chart);
			break;
		}
	}
	fprintf(out, "%s%s", group->close, section_end);
	if (doc->footer)
		markup_wrap(out, "<footer>", "</footer>", "%s", doc->footer);
}

static void write_document(FILE *out, const struct report *report)
{
	fputs("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	markup_wrap(out, "<title>", "</title>\n", "tierbench: %s", report->document->title ?: "");
	fprintf(out, "<style>\n%s</style></head><body><main>\n",
	        embedded_text("reports/formats/html/report.css"));
	write_body(out, report->document);
	fprintf(out,
	        "</main><div id=\"tip\" role=\"status\" "
	        "hidden></div>\n<script>\n%s</script></body></html>\n",
	        embedded_text("reports/formats/html/report.js"));
}

const struct format format_html = { "html", ".html", FORMAT_OF_BLOCKS, write_document,
	                            .shows_all = true };
