/* Writing HTML safely. */
#pragma once

#include "reports/pages/tables.h"

/* Writes `before` and `after` as they are, and the formatted text between them escaped. */
PRINTF(4)
void markup_wrap(FILE *out, const char *before, const char *after, const char *format, ...);
void markup_grid(FILE *out, const struct grid *grid);
/* Nothing if there are no items. */
void markup_list(FILE *out, const char *style, const struct words *items);
/* The style sheet has this many colours, as the classes c0, c1 and so on. */
#define MARKUP_COLOURS 8
void markup_legend_item(FILE *out, size_t colour, const char *name);
