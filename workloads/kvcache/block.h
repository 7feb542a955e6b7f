/* A block's contents. They follow from its id, so that a block that comes back wrong is noticed. */
#pragma once

#include "base/error.h"

/* A block's size, and each offset and length below, is a multiple of this. */
#define BLOCK_UNIT_BYTES 64

/* `data` is the part of the block that starts `offset` bytes into it. */
void block_fill(void *data, uint64_t id, uint64_t offset, uint64_t bytes);
/* `place` ends the sentence "a block came back wrong from ...". */
int block_verify(const void *data, uint64_t id, uint64_t offset, uint64_t bytes, const char *place,
                 struct error *err);
