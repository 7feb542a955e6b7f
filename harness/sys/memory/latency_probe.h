/*
 * A few milliseconds' look at a node's idle latency: enough to tell which memory is slower, but
 * not to qualify it. Lines are flushed from the caches before each pass, so the buffer is small.
 */
#pragma once

#include "sys/memory/topology.h"

/* The mean time of a dependent load from one of the node's nearest CPUs. */
int latency_probe(const struct topology *topology, const struct node *node, double *latency_ns,
                  struct error *err);
