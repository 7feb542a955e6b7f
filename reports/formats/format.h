/* The output formats. Each is a file that defines format_NAME, and a line in FORMATS. */
#pragma once

#include "reports/document/document.h"

struct record;
struct summary;

/* What a command has to show, in each of the shapes that it can give. The others are NULL. */
struct report {
	const struct document *document;
	const json_t *json;
	const struct summary *summary; /* of one run */
	const struct record *record;   /* of the same */
	/* If not NULL, a terminal gets only the answer, and then this line on how to see the rest.
	 */
	const char *rest_hint;
};

/* Which of those shapes a format reads. */
enum format_input {
	FORMAT_OF_BLOCKS = 1 << 0, /* the document's */
	FORMAT_OF_CASES = 1 << 1,  /* also the document's */
	FORMAT_OF_JSON = 1 << 2,
	FORMAT_OF_SUMMARY = 1 << 3,
	FORMAT_OF_RECORD = 1 << 4, /* with its summary */
	FORMAT_OF_ANY = (1 << 5) - 1,
};

struct format {
	const char *name, *extension; /* NULL if no extension chooses it */
	enum format_input input;
	void (*write)(FILE *out, const struct report *report);
	/* In place of write(), for FORMAT_OF_RECORD: reading that may fail. */
	int (*write_record)(FILE *out, const struct report *report, struct error *err);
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
	FORMAT(github)                                                                             \
	FORMAT(trials_csv)                                                                         \
	FORMAT(series_csv)                                                                         \
	FORMAT(openmetrics)

#define FORMAT_DECLARATION(name) extern const struct format format_##name;
FORMATS(FORMAT_DECLARATION)

/* NULL-terminated. */
extern const struct format *const formats[];

/* The whole report as a string, which the caller frees even after a failure. */
int format_render(const struct format *format, const struct report *report, char **text,
                  struct error *err);

/* For commands that print a table and nothing else. */
void text_write_table(FILE *out, const struct table *table);
void markdown_write_table(FILE *out, const struct table *table);
