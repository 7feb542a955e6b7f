/* Tables of medians, with a row for each cell and a column for each metric. */
#pragma once

#include "model/summary/summary.h"
#include "reports/document/table.h"

#define WAF_METRICS "waf_system waf_ssd"
#define SPEED_METRICS "tlb_flush_share step_p99_ns access_p99_ns lookups_per_s"
/* From the application to the flash. */
#define BYTE_METRICS                                                                               \
	"app_write_bytes demote_bytes promote_bytes ssd_write_bytes ssd_refill_bytes "             \
	"smart_write_bytes nand_write_bytes"

/* The metrics are named with spaces between. Emulated columns are starred. A row or a column
 * without a figure is left out. */
struct table figures_table(const struct summary *summary, const char *names);
/* The same with a row for every cell, which shows why one has no figures. */
struct table figures_table_of_all(const struct summary *summary, const char *names);
/* A bar for each valid cell. */
struct table figures_bars(const struct summary *summary, const struct metric *metric,
                          size_t colour);

/* Whether any cell has a median of the metric; and whether one has a median above 0. */
bool figures_show_something(const struct summary *summary, const char *name);
bool figures_exist(const struct summary *summary, const char *name);
