/* The output formats. Each is a file that defines format_NAME, and a line in FORMATS. */
#pragma once

#include "reports/document/document.h"

struct summary;

/* What a command has to show, in each of the shapes that it can give. The others are NULL. */
struct report {
	const struct document *document;
	const json_t *json;
	const struct summary *summary; /* of one run */
};

/* Which of those shapes a format reads. */
enum format_input {
	FORMAT_OF_BLOCKS = 1 << 0, /* the document's */
	FORMAT_OF_CASES = 1 << 1,  /* also the document's */
	FORMAT_OF_JSON = 1 << 2,
	FORMAT_OF_SUMMARY = 1 << 3,
	FORMAT_OF_ANY = (1 << 4) - 1,
};

struct format {
	const char *name, *extension;
	enum format_input input;
	void (*write)(FILE *out, const struct report *report);
	bool shows_all; /* it has room for blocks of DETAIL_FULL */
};

#define FORMATS(FORMAT)                                                                            \
	FORMAT(text)                                                                               \
	FORMAT(markdown)                                                                           \
	FORMAT(csv)                                                                                \
	FORMAT(json)                                                                               \
	FORMAT(html)                                                                               \
	FORMAT(junit)                                                                              \
	FORMAT(ocp)                                                                                \
	FORMAT(benchstat)                                                                          \
	FORMAT(github)

#define FORMAT_DECLARATION(name) extern const struct format format_##name;
FORMATS(FORMAT_DECLARATION)

/* NULL-terminated. */
extern const struct format *const formats[];

/* The whole report as a string, which the caller frees. */
char *format_render(const struct format *format, const struct report *report);

/* For commands that print a table and nothing else. */
void text_write_table(FILE *out, const struct table *table);
void markdown_write_table(FILE *out, const struct table *table);
