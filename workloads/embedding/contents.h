/* What the tables hold at the start. */
#pragma once

#include "workloads/embedding/spec.h"

/* As an item_visitor whose context is the embedding_spec. */
uint64_t contents_fill(const void *context, uint64_t first_row, size_t count, void *data);
