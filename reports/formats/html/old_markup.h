#pragma once

#include "reports/formats/html/markup.h"
#include "reports/formats/html/svg.h"
#include "reports/pages/charts.h"
#include "reports/pages/tables.h"

#define chart_write svg_figure
void markup_grid(FILE *out, const struct grid *grid);
void markup_list(FILE *out, const char *style, const struct words *items);
