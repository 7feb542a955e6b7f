/* Which fields of a log's lines are lookups, worked out from the log's head and the user's word. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum id_base {
	IDS_AUTO,
	IDS_HEX,
	IDS_DECIMAL,
};

struct log_options {
	const struct words *columns; /* names, numbers from 1, or ranges of either; may be empty */
	enum id_base ids;
};

/* What a field is, unless it is the number of the table that its id is looked up in. */
enum {
	FIELD_IGNORED = -1,
	FIELD_STEP = -2,
	FIELD_TABLE = -3,
	FIELD_ROW = -4,
};

struct log_layout {
	/* A click log has a sample on each line, and a table in each chosen column. The other
	 * kind is what `trace export` writes: one lookup a line. */
	bool is_click_log;
	char separators[4];
	int *fields;
	size_t field_count, table_count;
	bool hex;
	bool numbers_columns; /* its first line is 0, 1, 2 and so on, as a data frame without names
	                         writes */
	struct words header;  /* empty if there is none */
	uint64_t title_lines; /* at the top, that are passed over */
};

/* `head` is the start of the file. Call log_layout_free() even after a failure. */
int log_layout_find(struct log_layout *layout, const char *head, const struct log_options *options,
                    struct error *err);
/* Whether a line is blank or a header, as in files that were joined. A header may reorder fields.
 */
bool log_layout_skips(struct log_layout *layout, const char *line);
/* Adds the fields of a line that ends with '\n', without their quotes and padding. */
void log_layout_split(const struct log_layout *layout, const char *line, struct words *fields);
/* The names or numbers of the columns that are read, or of the others; or NULL. The caller frees
 * it. */
char *log_layout_columns(const struct log_layout *layout, bool are_used);
/* NA, NULL and the other ways in which programs write an empty cell. */
bool log_cell_is_missing(const char *cell, size_t length);
bool log_layout_has_steps(const struct log_layout *layout);
void log_layout_free(struct log_layout *layout);
