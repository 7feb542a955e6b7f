/* How comparisons, trends and fleets show a figure that moved. */
#pragma once

#include "reports/analysis/gate.h"
#include "reports/document/document.h"

/* "+12.0%", or "n/a". */
struct label change_label(double change);

/* Adds four entries: the cell and metric, the figures before and after, and the change. */
void table_add_move(struct table *table, const char *cell, const struct move *move);
void table_add_change_verdict(struct table *table, enum change_verdict verdict);

/* Starts a section that has just this table, and gives its place. */
struct table *document_titled_table(struct document *doc, const char *title, const char *heading);
/* The same for a long one, which only a web page has, and opens when asked. */
struct table *document_folded_table(struct document *doc, const char *title, const char *heading);
