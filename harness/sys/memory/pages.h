/* Where a process's pages are put, and where they are. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/random.h"
#include "sys/idset.h"
#include "sys/memory/zoneinfo.h"

/* Kernel memory-policy modes. The last two are missing from older headers. */
enum pages_mode {
	PAGES_DEFAULT = 0,
	PAGES_BIND = 2,
	PAGES_INTERLEAVE = 3,
	PAGES_PREFERRED_MANY = 5,
	PAGES_WEIGHTED_INTERLEAVE = 6,
};

/* Of pages that were placed, this many may be elsewhere before a trial is invalid. */
#define PAGES_STRAY_SHARE_MAX 0.02

#define PAGES_WEIGHTS_FOLDER "/sys/kernel/mm/mempolicy/weighted_interleave"

/* A transparent huge page's size: 2 MiB with 4 KiB base pages, but 512 MiB with 64 KiB. */
uint64_t pages_huge_bytes(const char *root, uint64_t page_bytes);

/* Sets the policy of a range of our own memory or, with NULL, of this thread and its children. */
int pages_place(void *start, uint64_t bytes, enum pages_mode mode, hwloc_const_bitmap_t nodes,
                struct error *err);

/* What pages_locate() gives in place of a node. */
enum {
	PAGE_SWAPPED = -1,
	PAGE_UNTOUCHED = -2,
	PAGE_NODE_UNKNOWN = -3,
};

/* Gives the node of each of a process's pages. It neither touches a page nor marks it as used. */
int pages_locate(pid_t pid, void **addresses, size_t count, int *places, struct error *err);

/* For asking that often: it keeps what it has had to open and read. */
struct page_finder {
	pid_t pid;
	int pagemap;
	struct zoneinfo zones;
};

static inline struct page_finder page_finder_of(pid_t pid)
{
	return (struct page_finder){ pid, -1 };
}

int page_finder_locate(struct page_finder *finder, void **addresses, size_t count, int *places,
                       struct error *err);
void page_finder_close(struct page_finder *finder);

/* Page `i` of `count` that stand for all. An even stride would beat with interleaving. */
static inline uint64_t pages_sample(uint64_t pages, uint64_t count, uint64_t i, uint64_t key)
{
	uint64_t first = pages * i / count, length = pages * (i + 1) / count - first;

	return first + random_below(random_at(key, i), length);
}

/* The nodes of our own pages; negative for one that is not mapped. */
int pages_nodes(void **addresses, size_t count, int *nodes, struct error *err);
/* Asks for our own pages to be moved, and no more. A full node is no error. */
int pages_send(void **addresses, size_t count, const int *targets, int *statuses,
               struct error *err);
/*
 * Moves our own base pages, each of which is on another node than its target, and returns how many
 * went. `targets` becomes negative for those that did not.
 */
long pages_move(void **addresses, size_t count, int *targets, struct error *err);

/* Whether this process has a memory policy, as numactl gives one. Its children inherit that. */
bool pages_have_own_policy(void);
