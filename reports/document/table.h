/* A table of texts. The first row is its heading, and the first column names each row. */
#pragma once

#include "base/text.h"

/* How a verdict looks, in a format that has colours. */
enum tone {
	TONE_NONE, /* it is not a verdict */
	TONE_UNSURE,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
};

/* A format that cannot draw shows each of these as a plain table. */
enum table_style {
	TABLE_PLAIN,
	TABLE_WIDE,  /* it has too many columns to fit a page */
	TABLE_FACTS, /* names and their values; the heading is not shown */
	TABLE_HEAT,  /* each figure is shaded by its `share` */
	/*
	 * Each row is a stacked bar: its name, its parts and its total. A part is as long as its
	 * `share`. With one part there is no legend, and each has its own colour; or else each has
	 * that of its heading.
	 */
	TABLE_BARS,
};

struct table_entry {
	char *text;
	char *link; /* a relative path, or NULL */
	struct {
		const char *text;
		char *link;
	} also;             /* a second link, after the first */
	struct words marks; /* words of the text that are to stand out */
	char *tip;          /* more about it, for a reader who points at it; or NULL */
	enum tone tone;
	double share; /* from 0 to 1 */
	size_t colour;
};

struct table {
	enum table_style style;
	char *caption; /* or NULL */
	size_t columns;
	size_t text_columns;         /* this many are of text, and the rest are of figures */
	struct table_entry *entries; /* row by row */
	size_t count;
};

/*
 * A table with only its heading, given with commas between; all columns but the first are of
 * figures. table_add_column() may extend the heading, until the first row is added.
 */
struct table table_with(const char *heading);
PRINTF(2) struct table_entry *table_add_column(struct table *table, const char *format, ...);
/* The entry may be adjusted until the next is added. The table frees its links, marks and tip. */
PRINTF(2) struct table_entry *table_add(struct table *table, const char *format, ...);
/* Once it is complete: removes each column that has only "", "-" or "n/a", but never the first. */
void table_drop_silent_columns(struct table *table);
void table_free(struct table *table);

/* The heading counts as row 0. */
static inline size_t table_rows(const struct table *table)
{
	return table->columns ? table->count / table->columns : 0;
}

static inline const struct table_entry *table_at(const struct table *table, size_t row,
                                                 size_t column)
{
	return &table->entries[row * table->columns + column];
}
