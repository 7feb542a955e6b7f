/* A data file on the drive under test. It has no name, so it goes when its last holder does. */
#pragma once

#include "base/error.h"

/*
 * Opens it for direct I/O, and writes every block with base/pattern.h, as holes are read for free.
 * `watch` is called for each mebibyte, and may call that off. The caller closes `*fd` in any case.
 */
int scratch_create(const char *folder, uint64_t bytes,
                   int (*watch)(void *context, struct error *err), void *context, int *fd,
                   struct error *err);
