/* The plain store: anonymous memory, placed as the policy says and then left to the kernel. */
#pragma once

#include "model/workload_spec.h"

/* What a spec's "huge_pages" says. */
enum huge_pages paged_huge_pages(const json_t *spec);

struct paged_store {
	void *data;
	uint64_t bytes;
	void *mapping;
	uint64_t mapping_bytes;
};

/* `placement` is like the job's, or NULL for none. No page is touched yet. */
int paged_store_open(struct paged_store *store, uint64_t bytes, enum huge_pages huge_pages,
                     const json_t *placement, struct error *err);
/* Sets "address" and "bytes" and, if asked, "huge_page_bytes", which walks the page table. */
void paged_store_describe(const struct paged_store *store, bool count_huge_pages, json_t *facts);
/* Hints for one last pass over a range: start reading it in, and then free the pages within it. */
void paged_store_expect(const struct paged_store *store, uint64_t offset, uint64_t bytes);
void paged_store_discard(const struct paged_store *store, uint64_t offset, uint64_t bytes);
void paged_store_close(struct paged_store *store);
