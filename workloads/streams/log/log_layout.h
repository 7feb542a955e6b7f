/* Which fields of a log's lines are lookups, worked out from the log's head and the user's word. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "workloads/streams/log/log_cell.h"

enum id_base {
	IDS_AUTO,
	IDS_HEX,
	IDS_DECIMAL,
	IDS_TEXT,
};

#define LOG_IDS_CHOICES "auto, hex, decimal, text"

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
	struct cell_form *forms;  /* of each table's column; a trace has one, for its rows */
	bool has_text, has_lists; /* in any of them */
	bool names_tables; /* a trace's tables have names, and are numbered as they first appear */
	bool numbers_columns; /* the first line is 0, 1, 2 and so on, as pandas writes it */
	struct words header;  /* empty if there is none */
	uint64_t title_lines; /* at the top, that are passed over */
};

/*
 * `head` is the start of the file. An array has no header, so unless it has a trace's or Criteo's
 * shape, all its columns are ids. Call log_layout_free() even after a failure.
 */
int log_layout_find(struct log_layout *layout, const char *head, bool is_array,
                    const struct log_options *options, struct error *err);
/* Whether a line is blank, or a header, as in joined files. A header may reorder the fields. */
bool log_layout_skips(struct log_layout *layout, const char *line);
/* Adds the fields of a line that ends with '\n', without their quotes and padding. */
void log_layout_split(const struct log_layout *layout, const char *line, struct words *fields);

enum column_choice {
	COLUMNS_USED,
	COLUMNS_LEFT_OUT,
	COLUMNS_OF_TEXT,
	COLUMNS_OF_LISTS,
};

/* Their names or numbers, or NULL if there are none. The caller frees it. */
char *log_layout_columns(const struct log_layout *layout, enum column_choice which);
bool log_layout_has_steps(const struct log_layout *layout);
void log_layout_free(struct log_layout *layout);
