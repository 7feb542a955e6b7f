/* Whole files. */
#pragma once

#include "base/doc.h"
#include "base/error.h"

/* Reads a text file of at most `limit` bytes. One with NUL bytes is an error. */
int file_read(const char *path, size_t limit, char **text, struct error *err);
int file_read_json(const char *path, json_t **json, struct error *err);

/* After either returns the data is on the drive, so its writeback falls in no later measurement. */
int file_replace(const char *path, const char *text, struct error *err);
int file_append(const char *path, const char *text, struct error *err);

/* file_replace() writes to the path with this added, and renames that. */
#define FILE_DRAFT ".new"
/* Removes a file, if it is there, with any draft of it. */
int file_remove(const char *path, struct error *err);

/* Whether the path is free, or an empty folder. */
bool file_is_unused(const char *path);
/* What a user without privilege could still write there, or NAN if the filesystem does not say. */
double file_room_bytes(const char *folder);

/* Like mkdir -p. */
int file_make_folders(const char *path, unsigned int mode, struct error *err);
bool file_is_folder(const char *path);

/* Returns 0, or -1 with errno set. */
int fd_write_all(int fd, const void *data, size_t size);
