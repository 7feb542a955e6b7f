/* The run's own swap file. Unwinding the journal turns it off and removes it. */
#pragma once

#include "sys/journal.h"

/* Refuses a folder whose filesystem cannot hold the file, or has no room. Changes nothing. */
int swap_check_folder(const char *root, const char *folder, uint64_t bytes, uint64_t spare_bytes,
                      struct error *err);

/* `folder` is absolute and resolved. The caller frees `*path`. */
int swap_file_create(struct journal *journal, const char *folder, uint64_t bytes, char **path,
                     struct error *err);
/* Turns it on, empty, at the highest priority. */
int swap_file_enable(struct journal *journal, const char *path, struct error *err);
