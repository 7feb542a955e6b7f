/* Saves kernel files as a tree that can stand in for the root they came from. */
#pragma once

#include "base/doc.h"
#include "base/error.h"

/* `seen` is what kfile_watch() gathered. Nothing is written outside `folder`, which is created. */
int capture_save(const char *root, json_t *seen, const char *folder, struct error *err);
