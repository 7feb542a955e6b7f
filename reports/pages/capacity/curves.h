/* The charts of `tierbench capacity`, all along the slow tier's size. */
#pragma once

#include "reports/analysis/capacity/capacity.h"
#include "reports/document/document.h"

/* The one that the page opens with, and then the rest. */
void capacity_draw_main_curve(struct document *doc, const struct capacity *capacity);
void capacity_draw_curves(struct document *doc, const struct capacity *capacity);
void capacity_draw_other_fast_sizes(struct document *doc, const struct capacity *capacity);
