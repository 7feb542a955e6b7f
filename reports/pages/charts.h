/* The kinds of chart that several pages draw. */
#pragma once

#include "base/histogram.h"
#include "model/summary/cell.h"
#include "reports/analysis/stats.h"
#include "reports/document/document.h"

/* Past this many cells or groups, only the tables go on. */
#define CHARTED_MAX 24

/* Empties it for a metric's values, with the axis near them. */
void chart_start(struct chart *chart, const char *title, const char *x_title,
                 const struct metric *metric);

/* Makes the points ranks, lowest first, for chart_add_ranked() to fill from sorted values. */
void chart_set_ranks(struct chart *chart, size_t count);
void chart_add_ranked(struct chart *chart, const struct sample *values, const char *name,
                      size_t colour);

/* Empties it for percentiles of time, for chart_add_tail() to fill from a histogram. */
void chart_start_tails(struct chart *chart, const char *title, bool is_emulated);
void chart_add_tail(struct chart *chart, const struct histogram *histogram, const char *name,
                    size_t colour);
/* The same from the samples that a cell keeps with a P99. */
void chart_add_pooled(struct chart *chart, const struct summary_metric *p99, const char *name,
                      size_t colour);
