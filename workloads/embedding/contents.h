/* What the tables hold at the start, and their part of the checksum at the end. */
#pragma once

#include "base/random.h"
#include "model/workload.h"
#include "workloads/embedding/kernels.h"
#include "workloads/stores/paged.h"

void contents_fill_row(const struct embedding_spec *spec, uint64_t number, float *row);

static inline uint64_t contents_row_checksum(const struct kernels *kernels,
                                             const struct kernel_args *args, uint64_t number,
                                             const float *row)
{
	return random_at(random_mix(~number), kernels->hash(args, row, args->row_floats));
}

/* Both run on all threads, and add to progress->swept_bytes as they go. */
void contents_fill(const struct embedding_spec *spec, float *data,
                   struct workload_progress *progress);
/* Frees the rows behind it, so that reading the swapped ones evicts nothing. */
uint64_t contents_checksum(const struct embedding_spec *spec, const struct paged_store *store,
                           const struct kernels *kernels, const struct kernel_args *args,
                           struct workload_progress *progress);
