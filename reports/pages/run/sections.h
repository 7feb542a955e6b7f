/* The sections of the HTML report, each in a file of its own. */
#pragma once

#include "reports/formats/html/old_markup.h"

void html_open(FILE *out, const char *title);
void html_close(FILE *out);
void html_write_table(FILE *out, const char *title, const struct grid *grid);

void html_write_sweeps(FILE *out, const json_t *summary);
void html_write_curves(FILE *out, const json_t *summary);
void html_write_flow(FILE *out, const json_t *summary);
void html_write_floor(FILE *out, const json_t *summary);
void html_write_tails(FILE *out, const json_t *summary);
int html_write_timelines(FILE *out, const json_t *summary, const struct record *record,
                         struct error *err);
void html_write_drive_life(FILE *out, const json_t *summary);
void html_write_reuse(FILE *out, const json_t *summary);
void html_write_setup(FILE *out, const json_t *summary);

/* A chart of percentiles, and a line on it from a P99's entry, which has the histogram. */
void html_start_tail(struct chart *chart, const json_t *summary, const char *title);
void html_add_tail(struct chart *chart, const json_t *entry, const char *name, size_t colour);

/* What follows the title of an axis or column that shows time. */
static inline const char *html_time_mark(const json_t *summary)
{
	return doc_flag(summary, "platform.emulated") ? " (emulated)" : "";
}
