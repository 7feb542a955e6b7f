/*
 * The store seam: where the rows are. The tables are one range of paged memory. A policy may lock
 * parts of it as a segment, and hint at the rest; an accelerator may cache rows in front. Or that
 * range is only the slots of a managed store. None of that changes what is computed.
 */
#pragma once

#include "workloads/embedding/kernels.h"
#include "workloads/stores/hinter.h"
#include "workloads/stores/managed/managed.h"
#include "workloads/stores/row_cache.h"
#include "workloads/stores/segment.h"

struct store {
	const struct embedding_spec *spec;
	struct paged_store tables;
	uint64_t row_floats;
	struct workload_progress *progress;
	/* Each of these may be NULL. */
	struct segment *segment;
	struct row_cache *cache;
	struct hinter *hinter;
	struct managed *managed;
	uint64_t cache_bytes;
};

/* It fills the rows. The caller then starts it. */
int store_open(struct store *store, const struct embedding_spec *spec, const json_t *job,
               struct workload_progress *progress, struct error *err);
int store_start(struct store *store, const struct stream *stream, const json_t *job,
                struct error *err);

/* On one thread, around each step. */
int store_begin_step(struct store *store, uint64_t step, struct error *err);
int store_end_step(struct store *store, struct error *err);

/* Whether a row may be anywhere but at its place in the tables. */
static inline bool store_redirects(const struct store *store)
{
	return store->cache || store->segment || store->managed;
}

/* Where rows, numbered over all tables, can be read until one is next claimed. Not if managed. */
void store_locate(const struct store *store, const uint64_t *rows, size_t count, float **places);
/* Where a located row is to be written. One thread at a time may claim a row. */
float *store_claim(const struct store *store, float *place);

/* At each end of a window. */
void store_hold(struct store *store);
/* Adds the rows' part to a checksum, and ends all else. */
int store_finish(struct store *store, const struct kernels *kernels, const struct kernel_args *args,
                 uint64_t *checksum, json_t *facts, struct error *err);
