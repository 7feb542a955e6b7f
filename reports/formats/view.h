/* A view is a report over several runs. It is written once, for any layout. */
#pragma once

#include "reports/formats/junit.h"
#include "reports/pages/probes.h"

struct layout {
	const char *name;
	/* `verdict` is pass, warn, not-judged or fail. */
	void (*open)(FILE *out, const char *title, const char *headline, const char *verdict);
	void (*list)(FILE *out, const struct words *lines, bool are_warnings);
	table_writer *table;
	void (*close)(FILE *out); /* only a layout that can draw has this */
};

extern const struct layout text_layout, markdown_layout, html_layout;

struct view {
	const char *name;
	void (*write)(FILE *out, const json_t *doc, const struct layout *layout);
	void (*add_cases)(struct junit *suite, const json_t *doc); /* or NULL */
};

extern const struct view compare_view, trend_view, fleet_view;

/* Refuses a format that the view lacks. */
int view_check_format(const struct view *view, const char *format, struct error *err);
/* The caller frees it. */
char *view_render(const struct view *view, const char *format, const json_t *doc);
/* An array of texts, as a list. */
void view_list(FILE *out, const struct layout *layout, const json_t *texts, bool are_warnings);
