/*
 * The store seam: where the rows are. The tables are always one range of paged memory. A policy may
 * lock parts of it as a segment, and hint at the rest; an accelerator may cache rows in front. None
 * of that changes what is computed.
 */
#pragma once

#include "workloads/stores/hinter.h"
#include "workloads/stores/row_cache.h"
#include "workloads/stores/segment.h"

struct store {
	struct paged_store tables;
	uint64_t row_floats;
	struct workload_progress *progress;
	/* Each of these may be NULL. */
	struct segment *segment;
	struct row_cache *cache;
	struct hinter *hinter;
	uint64_t cache_bytes;
};

/* The caller then fills `tables`, and starts it. */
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
	return store->cache || store->segment;
}

/* Where rows, numbered over all tables, can be read until any of them is next claimed. */
void store_locate(const struct store *store, const uint64_t *rows, size_t count, float **places);
/* Where a located row is to be written. One thread at a time may claim a row. */
float *store_claim(const struct store *store, float *place);

/* Puts every row back in `tables`, and ends all else. */
int store_settle(struct store *store, json_t *facts, struct error *err);
void store_close(struct store *store);
