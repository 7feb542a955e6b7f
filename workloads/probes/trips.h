/* Forces a range of whole pages to another node, or out to swap. */
#pragma once

#include "base/error.h"

/* Adds those that changed node to `moved_bytes`. One that is not in memory stays out. */
int trip_to_node(char *start, uint64_t bytes, int node, _Atomic uint64_t *moved_bytes,
                 struct error *err);
/*
 * Afterwards no page is in the swap cache either, so each comes back by a read. Up to `spared` may
 * stay: one that waits in another CPU's LRU batch cannot be paged out from this one.
 */
int trip_to_swap(char *start, uint64_t bytes, size_t spared, struct error *err);
