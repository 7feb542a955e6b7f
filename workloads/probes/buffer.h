/* A probe's memory, on its node. */
#pragma once

#include "workloads/probes/probe_spec.h"
#include "workloads/stores/region.h"

/*
 * Reads the probe's spec, and chooses its instruction set if it streams. Then it maps and places
 * the buffer, and fills it with random words on all threads.
 */
int probe_buffer_open(struct region *buffer, struct probe_spec *spec, struct worker *worker,
                      struct error *err);
