/* A range of anonymous memory, aligned to a huge page. */
#pragma once

#include "model/workload_engine.h"

struct region {
	void *data;
	uint64_t bytes;
	void *mapping;
	uint64_t mapping_bytes;
};

/* No page is touched yet. */
int region_open(struct region *region, uint64_t bytes, enum huge_pages huge_pages,
                struct error *err);
/* The same for a workload's own memory, with the job's huge pages and placement. */
int region_open_placed(struct region *region, uint64_t bytes, const struct job *job,
                       struct error *err);
/* Once it is filled: tells the supervisor that this is the memory to watch. */
void region_describe(const struct region *region, struct worker *worker);
/* For a worker that keeps to its tiers by itself: the trial is invalid if it has ever had more. */
void region_check_peak(struct worker *worker);
/* Calls madvise() on the whole pages within a range. */
void region_advise(const struct region *region, uint64_t offset, uint64_t bytes, int advice);
void region_close(struct region *region);
