/*
 * The one way to the kernel's files. Reads take a root, "" for the running kernel, so that a copy
 * of another machine's /proc and /sys can stand in. Writes reach the running kernel only.
 */
#pragma once

#include "base/doc.h"
#include "base/error.h"
#include "base/text.h"

/* A root under which nothing is found. */
#define KFILE_NO_ROOT "/dev/null"

/* The content without surrounding space, or NULL with errno set. The caller frees it. */
PRINTF(2) char *kfile_read(const char *root, const char *format, ...);
/* The number that the file starts with, or NAN. */
PRINTF(2) double kfile_number(const char *root, const char *format, ...);
/* The number after a label such as "MemTotal:", or NAN. */
PRINTF(3) double kfile_field(const char *root, const char *label, const char *format, ...);
PRINTF(2) bool kfile_exists(const char *root, const char *format, ...);
/* Adds the paths that match a glob pattern, without the root. */
PRINTF(3) void kfile_glob(struct words *paths, const char *root, const char *format, ...);
/* The path with its links resolved, without the root, or NULL. The caller frees it. */
PRINTF(2) char *kfile_resolve(const char *root, const char *format, ...);

/* Until this is called with NULL, `seen` maps each path that is used to its text, or to null. */
void kfile_watch(json_t *seen);
/* Counts the files that match as used, where they are read in some other way. */
void kfile_note(const char *root, const char *pattern);

int kfile_write(const char *path, const char *value, struct error *err);

/* Copies the "key value" lines whose key starts with one of the NULL-terminated prefixes. */
int kfile_read_pairs(const char *root, const char *path, const char *const *prefixes, json_t *into,
                     struct error *err);
