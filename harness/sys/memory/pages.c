#include "sys/memory/pages.h"

#include <fcntl.h>
#include <numaif.h>
#include <string.h>

#include "sys/kfile.h"

#define NUMA_CALL_REMEDY                                                                           \
	"this needs a NUMA kernel and, in a container, CAP_SYS_NICE and a seccomp profile that "   \
	"allows mbind and move_pages"

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1)

int pages_place(void *start, uint64_t bytes, enum pages_mode mode, hwloc_const_bitmap_t nodes,
                struct error *err)
{
	unsigned long mask[IDSET_NODE_LIMIT / (8 * sizeof(unsigned long))];
	auto_free char *list = idset_text(nodes);

	hwloc_bitmap_to_ulongs(nodes, ARRAY_SIZE(mask), mask);
	/* The kernel reads one bit fewer than it is told. */
	if ((start ? mbind(start, bytes, (int)mode, mask, IDSET_NODE_LIMIT + 1, 0)
	           : set_mempolicy((int)mode, mask, IDSET_NODE_LIMIT + 1)) == 0)
		return 0;
	(void)fail_errno(err, "cannot place memory on node %s", list);
	return with_remedy(err, NUMA_CALL_REMEDY);
}

/*
 * move_pages() fails alike for a page that is swapped, untouched or, on 6.1, resident but armed
 * for a NUMA hint fault. The page table tells them apart, and shows root the frame.
 */
static int place_of_entry(uint64_t entry, struct zoneinfo *zones)
{
	struct error ignored;
	int node;

	if (!(entry & PAGEMAP_PRESENT))
		return entry & PAGEMAP_SWAPPED ? PAGE_SWAPPED : PAGE_UNTOUCHED;
	if (!zones->count && (entry & PAGEMAP_FRAME))
		zoneinfo_read("", zones, &ignored);
	node = zoneinfo_node_of_frame(zones, entry & PAGEMAP_FRAME);
	return node < 0 ? PAGE_NODE_UNKNOWN : node;
}

static int read_pagemap(struct page_finder *finder, const void *address, uint64_t *entry,
                        struct error *err)
{
	off_t offset = (off_t)((uintptr_t)address / page_size() * sizeof(*entry));

	if (finder->pagemap < 0) {
		auto_free char *path = xasprintf("/proc/%d/pagemap", finder->pid);

		finder->pagemap = open(path, O_RDONLY | O_CLOEXEC);
	}
	if (finder->pagemap < 0 ||
	    pread(finder->pagemap, entry, sizeof(*entry), offset) != sizeof(*entry))
		return fail_errno(err, "cannot read /proc/%d/pagemap", finder->pid);
	return 0;
}

int page_finder_locate(struct page_finder *finder, void **addresses, size_t count, int *places,
                       struct error *err)
{
	if (move_pages(finder->pid, count, addresses, NULL, places, 0) < 0) {
		(void)fail_errno(err, "cannot query which nodes the pages are on");
		return with_remedy(err, NUMA_CALL_REMEDY);
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t entry = 0;

		if (places[i] >= 0)
			continue;
		TRY(read_pagemap(finder, addresses[i], &entry, err));
		places[i] = place_of_entry(entry, &finder->zones);
	}
	return 0;
}

void page_finder_close(struct page_finder *finder)
{
	close_fd(&finder->pagemap);
	zoneinfo_free(&finder->zones);
}

int pages_locate(pid_t pid, void **addresses, size_t count, int *places, struct error *err)
{
	CLEANUP(page_finder_close) struct page_finder finder = page_finder_of(pid);

	return page_finder_locate(&finder, addresses, count, places, err);
}

int pages_nodes(void **addresses, size_t count, int *nodes, struct error *err)
{
	if (!count || move_pages(0, count, addresses, NULL, nodes, 0) == 0)
		return 0;
	(void)fail_errno(err, "cannot query which nodes the pages are on");
	return with_remedy(err, NUMA_CALL_REMEDY);
}

int pages_send(void **addresses, size_t count, const int *targets, int *statuses, struct error *err)
{
	if (!count || move_pages(0, count, addresses, targets, statuses, MPOL_MF_MOVE) >= 0 ||
	    errno == ENOMEM)
		return 0;
	(void)fail_errno(err, "cannot move pages to node %d", targets[0]);
	return with_remedy(err, NUMA_CALL_REMEDY);
}

/*
 * After a failure the kernel leaves statuses unwritten, even of pages that went, so it is asked
 * again. That alone would miss a page that has moved on since.
 */
long pages_move(void **addresses, size_t count, int *targets, struct error *err)
{
	auto_free int *statuses = xcalloc(2 * count + 1, sizeof(*statuses));
	int *after = statuses + count;
	long moved = 0;

	memset(statuses, -1, count * sizeof(*statuses));
	TRY(pages_send(addresses, count, targets, statuses, err));
	TRY(pages_nodes(addresses, count, after, err));
	for (size_t i = 0; i < count; i++) {
		if (statuses[i] == targets[i] || after[i] == targets[i])
			moved++;
		else
			targets[i] = -1;
	}
	return moved;
}

/* A kernel without them has no such file. They would be what one page table maps. */
uint64_t pages_huge_bytes(const char *root, uint64_t page_bytes)
{
	double bytes = kfile_number(root, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");

	return bytes >= (double)page_bytes && bytes <= (double)GIB * 16
	               ? (uint64_t)bytes
	               : page_bytes / sizeof(uint64_t) * page_bytes;
}

bool pages_have_own_policy(void)
{
	int mode = MPOL_DEFAULT;

	return get_mempolicy(&mode, NULL, 0, NULL, 0) == 0 && mode != MPOL_DEFAULT;
}
