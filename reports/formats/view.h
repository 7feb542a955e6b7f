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
