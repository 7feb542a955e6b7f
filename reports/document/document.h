/*
 * What a report says, apart from how it looks. A page writes a document from top to bottom, and a
 * format renders it:
 *
 *	document_section(doc, &(struct section){ .title = "Swap" });
 *	table = document_table(doc, table_with("Policy,Swapped"));
 *	table_add(table, "%s", name);
 *	table_add(table, "%s", units_bytes(swapped).text);
 *	document_text(doc, TEXT_NOTE, "Medians of %zu trials.", trials);
 *
 * All texts are plain, and may come from a user: each format escapes them. A table without rows
 * and a section without content are left out, so a page need not look ahead.
 */
#pragma once

#include "reports/document/chart.h"
#include "reports/document/table.h"

/* How much of a document is shown. */
enum length {
	LENGTH_SHORT, /* one screen of a terminal */
	LENGTH_BRIEF, /* a terminal with --verbose, or a pull request */
	LENGTH_FULL,  /* a web page */
};

enum detail {
	DETAIL_MAIN,   /* it is left out only of a short document */
	DETAIL_REMARK, /* the same, but a brief one gathers these at its end */
	DETAIL_FULL,   /* only a full one has it */
	DETAIL_ANSWER, /* every length has it */
};

/* From TEXT_LINE on, texts of one style that follow one another make a list. */
enum text_style {
	TEXT_PARAGRAPH,
	TEXT_HEADING,  /* of a part of a section */
	TEXT_CODE,     /* its lines are kept */
	TEXT_FOOTNOTE, /* it explains the figures that are starred */
	TEXT_LINE,
	TEXT_INDENTED, /* it belongs to what is above it */
	TEXT_ITEM,
	TEXT_NOTE, /* of method, in small print */
	TEXT_WARNING,
};

/* Any of the texts may be NULL. */
struct section {
	const char *id; /* for links to it */
	const char *title;
	const char *introduction;
	enum detail detail;
	bool is_folded; /* it is long, so a page opens it only when asked */
};

enum block_kind {
	BLOCK_SECTION, /* it starts here, and lasts until the next */
	BLOCK_TEXT,
	BLOCK_TABLE,
	BLOCK_CHART,
};

struct block {
	enum block_kind kind;
	enum detail detail;
	union {
		struct section section;
		struct {
			enum text_style style;
			const char *text;
		};
		struct table *table;
		struct chart *chart;
	};
};

enum case_outcome {
	CASE_ERROR,
	CASE_FAILED,
	CASE_SKIPPED,
	CASE_PASSED,
	CASE_OUTCOMES,
};

/* A verdict, for a CI server to list. */
struct test_case {
	const char *group, *name, *message;
	enum case_outcome outcome;
};

/* A name that is a link wherever the headline has it as a word. */
struct named_link {
	const char *name, *path;
};

/* Zeroed is empty. Each text must last as long as it does: see document_keep(). */
struct document {
	const char *title;
	const char *headline; /* the answer, in a sentence or two */
	struct named_link *links;
	size_t link_count;
	enum tone verdict;
	const char *date, *footer; /* or NULL */
	/* A browser shows the notice from that time on, in seconds since 1970. It may be NULL. */
	struct {
		double time_s;
		const char *notice;
	} expiry;

	struct block *blocks;
	size_t block_count;
	enum detail detail; /* of the blocks added next; each section resets it to its own */

	struct {
		const char *name;
		const char *host, *started; /* both NULL unless the cases are of one run */
		double duration_ns;
	} suite;
	struct test_case *cases;
	size_t case_count;

	char **kept;
	size_t kept_count;
};

/* A text that the document owns. The functions below make their own copies. */
PRINTF(2) const char *document_keep(struct document *doc, const char *format, ...);

void document_section(struct document *doc, const struct section *section);
PRINTF(3) void document_text(struct document *doc, enum text_style style, const char *format, ...);
void document_list(struct document *doc, enum text_style style, const struct words *items);
/* Takes over the table, and gives its place, where rows may still be added. */
struct table *document_table(struct document *doc, struct table table);
/* A chart is always of DETAIL_FULL. One without values is left out. */
void document_chart(struct document *doc, const struct chart *chart);
void document_case(struct document *doc, const char *group, const char *name,
                   enum case_outcome outcome, const char *message);
void document_free(struct document *doc);

/* For formats: the blocks to show, in order. The caller frees the array, and no more. */
struct block *document_select(const struct document *doc, enum length length, size_t *count);
