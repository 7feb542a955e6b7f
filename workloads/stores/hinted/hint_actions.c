#include "workloads/stores/hinted/hint_actions.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "sys/memory/pages.h"
#include "workloads/stores/hinted/hint_plan.h"

/* Locked pages take no advice, and a page in flight asks for another try; neither is a fault. */
static int advise(const struct hint_target *target, const uint64_t *pages, size_t count, int advice,
                  _Atomic uint64_t *advised_bytes, struct error *err)
{
	for (size_t i = 0, length; i < count; i += length) {
		length = hint_run_length(pages + i, count - i);
		if (madvise(target->data + pages[i] * target->page_bytes,
		            length * target->page_bytes, advice) == 0)
			*advised_bytes += length * target->page_bytes;
		else if (errno != EINVAL && errno != EAGAIN && errno != ENOMEM)
			return fail_errno(err, "cannot give the kernel a memory hint");
	}
	return 0;
}

/* Some pages on their way, in arrays as move_pages() takes them. */
struct page_list {
	void **addresses;
	int *nodes, *targets;
	size_t count;
};

static void page_list_free(struct page_list *list)
{
	free(list->addresses);
	free(list->nodes);
}

static int page_list_locate(struct page_list *list, const struct hint_target *target,
                            const uint64_t *pages, size_t count, struct error *err)
{
	TRY(alloc_array(&list->addresses, count, HINT_STEP_PURPOSE, err));
	TRY(alloc_array(&list->nodes, 2 * count, HINT_STEP_PURPOSE, err));
	list->targets = list->nodes + count;
	for (size_t i = 0; i < count; i++)
		list->addresses[i] = target->data + pages[i] * target->page_bytes;
	return pages_nodes(list->addresses, count, list->nodes, err);
}

/* Keeps located page `i`, to be moved. Calls must rise. */
static void page_list_keep(struct page_list *list, size_t i, int to)
{
	list->addresses[list->count] = list->addresses[i];
	list->nodes[list->count] = list->nodes[i];
	list->targets[list->count++] = to;
}

static int page_list_move(struct page_list *list, const struct hint_target *target,
                          _Atomic uint64_t *moved_bytes, struct error *err)
{
	long moved = pages_move(list->addresses, list->count, list->targets, err);

	if (moved < 0)
		return (int)moved;
	*moved_bytes += (uint64_t)moved * target->page_bytes;
	return 0;
}

/* The kernel moves a run of pages with one target at a time, so each fast node gets a stretch. */
static int bring_up(const struct hint_target *target, const uint64_t *pages, size_t count,
                    struct error *err)
{
	CLEANUP(page_list_free) struct page_list list = { 0 };
	size_t stretch = divide_up(count, (uint64_t)hwloc_bitmap_weight(target->fast_nodes));
	int to = -1;

	TRY(page_list_locate(&list, target, pages, count, err));
	for (size_t i = 0; i < count; i++) {
		if (i % stretch == 0)
			to = hwloc_bitmap_next(target->fast_nodes, to);
		if (list.nodes[i] >= 0 && !idset_has(target->fast_nodes, list.nodes[i]))
			page_list_keep(&list, i, to);
	}
	TRY(page_list_move(&list, target, &target->progress->moved_up_bytes, err));
	for (size_t i = 0; i < list.count; i++)
		if (list.targets[i] >= 0)
			target->origins[(size_t)((char *)list.addresses[i] - target->data) /
			                target->page_bytes] = (uint16_t)(list.nodes[i] + 1);
	return 0;
}

/* Only what was brought up goes back, or the fast tier would stand empty. */
static int send_back(const struct hint_target *target, const uint64_t *pages, size_t count,
                     struct error *err)
{
	CLEANUP(page_list_free) struct page_list list = { 0 };

	TRY(page_list_locate(&list, target, pages, count, err));
	for (size_t i = 0; i < count; i++) {
		int origin = atomic_exchange(&target->origins[pages[i]], 0) - 1;

		if (origin >= 0 && idset_has(target->fast_nodes, list.nodes[i]))
			page_list_keep(&list, i, origin);
	}
	*target->cold_bytes += list.count * target->page_bytes;
	return page_list_move(&list, target, &target->progress->moved_down_bytes, err);
}

/* move_pages() leaves a swapped page where it is, so that is asked for in either case. */
int hint_fetch(const struct hint_target *target, const uint64_t *pages, size_t count,
               struct error *err)
{
	TRY(advise(target, pages, count, MADV_WILLNEED, target->ahead_bytes, err));
	return target->origins ? bring_up(target, pages, count, err) : 0;
}

int hint_release(const struct hint_target *target, const uint64_t *pages, size_t count,
                 struct error *err)
{
	return target->origins ? send_back(target, pages, count, err)
	                       : advise(target, pages, count, MADV_COLD, target->cold_bytes, err);
}
