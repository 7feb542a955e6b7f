/* The sections of the HTML report, each in a file of its own. */
#pragma once

#include "reports/html/chart.h"

/* Past this many cells or groups, only the tables go on. */
#define CHARTED_MAX 24

void html_write_sweeps(FILE *out, const json_t *summary);
void html_write_flow(FILE *out, const json_t *summary);
void html_write_tails(FILE *out, const json_t *summary);
int html_write_timelines(FILE *out, const json_t *summary, const struct record *record,
                         struct error *err);
void html_write_drive_life(FILE *out, const json_t *summary);
void html_write_reuse(FILE *out, const json_t *summary);
void html_write_setup(FILE *out, const json_t *summary);

/* What follows the title of an axis or column that shows time. */
static inline const char *html_time_mark(const json_t *summary)
{
	return doc_flag(summary, "platform.emulated") ? " (emulated)" : "";
}
