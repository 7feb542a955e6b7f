/*
 * The cells of a log that are not one plain number: missing values, text keys, and lists of ids.
 * What a column holds is judged from the log's head, as one cell by itself may be ambiguous.
 */
#pragma once

#include "base/text.h"

/* A part of a line. It does not end with a NUL. */
struct span {
	const char *start, *end;
};

/* Passes over the quoted text that a cell may start with, in which "" is one quote. */
static inline const char *cell_skip_quoted(const char *at)
{
	while (*at == '"') {
		at += 1 + strcspn(at + 1, "\"\n");
		at += *at == '"';
	}
	return at;
}

struct cell_form {
	bool is_text;   /* its ids are keys such as user_17, which stand as their hashes */
	bool has_lists; /* several ids in a cell, as in 3|5, 3^5 or [3, 5] */
	bool is_loose;  /* a space, comma or semicolon separates ids even without brackets */
};

/* Counts of one column's cells. */
struct cell_tally {
	size_t filled, texts, lists, loose_lists;
	size_t hex_numbers; /* those that have a letter */
};

void cell_tally_add(struct cell_tally *tally, const char *text);
struct cell_form cell_form_of(const struct cell_tally *tally);

/* The ids of a cell, which has lost its quotes and padding. */
struct cell_ids {
	struct span rest;
	const char *separators;
};

struct cell_ids cell_ids_of(struct span cell, struct cell_form form);
/* Returns false after the last. Missing values, such as NA and NULL, are passed over. */
bool cell_ids_next(struct cell_ids *ids, struct span *id);

uint64_t cell_hash(struct span text);
/* Reads a whole number that was saved as a float, such as 1.200000e+02. */
bool cell_read_whole_float(struct span text, uint64_t *number);
