/* Writing HTML safely. */
#pragma once

#include "reports/document/chart.h"
#include "reports/document/table.h"

/* Writes `before` and `after` as they are, and the formatted text between them escaped. */
PRINTF(4)
void markup_wrap(FILE *out, const char *before, const char *after, const char *format, ...);
/* The attribute by which the style sheet colours a verdict; nothing for TONE_NONE. */
void markup_tone(FILE *out, enum tone tone);
void markup_legend_item(FILE *out, size_t colour, const char *name);
/* The caller closes it with "</a>". */
void markup_open_link(FILE *out, const char *path);
