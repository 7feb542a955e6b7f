/* The output formats. Adding one is a file, a name here, and a line in formats.c. */
#pragma once

#include "reports/pages/tables.h"

struct report_format {
	const char *name, *extension;
	int (*write)(FILE *out, const json_t *summary, const struct record *record,
	             struct error *err);
};

extern const struct report_format text_format, markdown_format, csv_format, json_format,
	html_format, junit_format, ocp_format, benchstat_format, github_format;

/* NULL-terminated. */
extern const struct report_format *const report_formats[];

/* The whole report as a string, which the caller frees. */
int report_render(const struct report_format *format, const json_t *summary,
                  const struct record *record, char **text, struct error *err);

/* Later lines are indented as far as the prefix reaches. */
void text_write_wrapped(FILE *out, const char *prefix, const char *paragraph);
/* Aligned columns; all but the first `text_columns` are to the right. */
void grid_write_text(FILE *out, const struct grid *grid, size_t text_columns);
void grid_write_markdown(FILE *out, const struct grid *grid, size_t text_columns);
