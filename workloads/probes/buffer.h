/* A probe's memory, on its node. */
#pragma once

#include "model/workload.h"
#include "workloads/stores/paged.h"

/* Maps and places the spec's bytes, and fills them with random words on all threads. */
int probe_buffer_open(struct paged_store *buffer, const json_t *job,
                      struct workload_progress *progress, json_t *facts, struct error *err);
