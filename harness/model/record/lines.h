/* Reads a record's files of JSON lines, whose last line a crash may have torn. */
#pragma once

#include "base/doc.h"
#include "base/error.h"

struct lines {
	char *path, *text;
	FILE *file;
	size_t capacity, number;
	ssize_t length;
	int read_errno;
};

int lines_open(struct lines *lines, const char *folder, const char *name, struct error *err);
/* False at the end, and also after a failed read; lines_check() then tells which it was. */
bool lines_next(struct lines *lines);
int lines_check(const struct lines *lines, struct error *err);
/* Whether the line in hand has its newline. */
bool lines_ended(const struct lines *lines);
/* Gives NULL for a blank line, and for a last one that was torn before its newline. */
int lines_parse(const struct lines *lines, json_t **doc, struct error *err);
void lines_close(struct lines *lines);

/* Cuts off a torn last line, or gives a whole one its newline, so that more can follow. */
int lines_mend(const char *folder, const char *name, struct error *err);
