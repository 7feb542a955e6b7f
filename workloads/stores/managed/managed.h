/*
 * The managed store, on the training threads. Each thread draws its part of a coming batch and
 * sorts the rows by shard. At the start of each step, each shard's thread waits for this step's
 * rows and starts to bring in the coming one's. No row moves during the rest of the step, so none
 * needs a lock.
 */
#pragma once

#include "model/workload.h"
#include "workloads/embedding/batch.h"
#include "workloads/embedding/kernels.h"
#include "workloads/stores/managed/shard.h"
#include "workloads/stores/paged.h"

struct managed;

/* Maps its slots as `slots`, which the caller closes, and fills every row on all threads. */
int managed_open(struct managed **store, const struct embedding_spec *spec, const json_t *job,
                 struct workload_progress *progress, struct paged_store *slots, struct error *err);
int managed_start(struct managed *store, const struct stream *stream, const json_t *job,
                  struct error *err);

/* On one thread, around each step. */
int managed_begin_step(struct managed *store, struct error *err);
int managed_check(struct managed *store, struct error *err);

/* On every thread, in this order. If the first gives false, the step is off and managed_check()
 * says why. */
bool managed_stage(struct managed *store, size_t thread, uint64_t step,
                   struct histogram *access_ns);
/* The thread's next lookups of the step, table by table. */
void managed_locate(struct managed *store, size_t thread, size_t count, float **places);
void managed_claim(const struct managed *store, const float *place);
void managed_look_ahead(struct managed *store, size_t thread, uint64_t step);

/* Waits for all I/O, so that a window's bytes are on the drive's counters too. */
void managed_hold(struct managed *store);
/* On all threads. */
int managed_add_checksum(struct managed *store, const struct kernels *kernels,
                         const struct kernel_args *args, uint64_t *checksum, struct error *err);
/* Says in `facts` how it did its I/O, and whether it kept to its memory. */
void managed_close(struct managed *store, json_t *facts);
