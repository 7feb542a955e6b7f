/* The tables and notes that the text, Markdown and HTML reports share, so that they cannot differ.
 */
#pragma once

#include "base/text.h"
#include "reports/analysis/summary.h"

/* The first column names the row; the others are figures. */
struct grid {
	size_t columns;
	struct words entries; /* row by row, the heading first */
	struct words links;   /* none, or for each row after that a path or "" */
	bool is_text;         /* no column is of figures */
	bool is_folded;       /* it is long, so a page shows it only when asked */
};

static inline size_t grid_rows(const struct grid *grid)
{
	return grid->columns ? grid->entries.count / grid->columns : 0;
}

static inline const char *grid_at(const struct grid *grid, size_t row, size_t column)
{
	return grid->entries.items[row * grid->columns + column];
}

/* A new summary, of only the cells that the tables of policies are about. */
json_t *tables_without_probes(const json_t *summary);
/* Policies by WAF, TLB share, P99 and throughput. Emulated columns are starred. */
struct grid tables_headline(const json_t *summary);
/* Bytes from application to NAND. */
struct grid tables_bytes(const json_t *summary);
/* Any metrics, named with spaces between. */
struct grid tables_of(const json_t *summary, const char *names);
/* One with just its heading, given with commas between. */
struct grid grid_with(const char *heading);
/* Adds an entry, with any control character as a space. */
PRINTF(2) void grid_add(struct grid *grid, const char *format, ...);
void grid_free(struct grid *grid);

/* What a reader must know first: why a run or cell did not count, and warnings. */
void tables_warnings(const json_t *summary, struct words *warnings);
/* How to read the two tables: spread, methods, and why a figure is missing. */
void tables_notes(const json_t *summary, struct words *notes);
/* Where thrashing starts, if the size was swept. */
void tables_cliffs(const json_t *summary, struct words *cliffs);
/* The projected step time of synchronous SGD. */
struct grid tables_stragglers(const json_t *summary);
/* One line for each check or, in a qualification, for each reason that one did not pass. */
void tables_checks(const json_t *summary, struct words *checks);
/* "meltdown on HOST, Linux 6.12". The caller frees it. */
char *tables_title(const json_t *summary);
