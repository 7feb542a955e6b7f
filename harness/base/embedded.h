/* Files of the source tree that are built into the program, so that it needs none beside it. */
#pragma once

struct embedded_file {
	const char *path; /* relative to the top of the tree */
	const char *text;
};

/* Sorted by path, and ended by a row without one. */
extern const struct embedded_file embedded_files[];

/* NULL if there is no such file. */
const char *embedded_text(const char *path);
