/* Migration by DAMON, through its sysfs: one thread demotes, and another promotes. */
#pragma once

#include "sys/idset.h"
#include "sys/journal.h"

#define DAMON_FOLDER "/sys/kernel/mm/damon/admin/kdamonds"
#define DAMON_COUNT_FILE DAMON_FOLDER "/nr_kdamonds"

enum damon_state {
	DAMON_ABSENT,
	DAMON_TAKEN, /* adding a thread would wipe the settings of those that are there */
	DAMON_FREE,
};

enum damon_state damon_probe(const char *root);

struct damon_tuning {
	uint64_t interval_ns, cold_age_ns;
	double cpu_share;
	bool has_goal; /* of keeping `free_share` of the fast tier free */
	double free_share;
};

struct damon_request {
	hwloc_const_bitmap_t fast_nodes, slow_nodes;
	uint64_t fast_bytes;
	const char *cgroup; /* only its pages are moved */
	struct damon_tuning tuning;
};

extern const struct undoer damon_undoer;

/* Unwinding the journal stops and removes it. */
int damon_start(const struct damon_request *request, struct journal *journal, struct error *err);
/* For a tuning with a goal, once an interval: the kernel adjusts each quota by this. */
int damon_report_free_memory(const struct damon_request *request, struct error *err);
/* What it has moved so far. The kernel may take an interval to answer. */
int damon_read(const struct damon_request *request, uint64_t *hot_bytes, uint64_t *cold_bytes,
               struct error *err);
/* Does nothing if there is none. */
int damon_remove(struct error *err);
