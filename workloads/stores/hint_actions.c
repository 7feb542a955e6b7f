#include "workloads/stores/hint_actions.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "sys/memory/pages.h"
#include "workloads/stores/hint_plan.h"

/* Locked pages take no advice, and a page in flight asks for another try; neither is a fault. */
static int advise(const struct hint_target *target, const uint64_t *pages, size_t count, int advice,
                  enum tally tally, struct error *err)
{
	for (size_t i = 0, length; i < count; i += length) {
		length = hint_run_length(pages + i, count - i);
		if (madvise(target->data + pages[i] * target->page_bytes,
		            length * target->page_bytes, advice) == 0)
			target->progress->tallies[tally] += length * target->page_bytes;
		else if (errno != EINVAL && errno != EAGAIN && errno != ENOMEM)
			return fail_errno(err, "cannot advise the kernel");
	}
	return 0;
}

/* Some pages on their way, in arrays as move_pages() takes them. */
struct convoy {
	void **addresses;
	int *nodes, *targets;
	size_t count;
};

static void convoy_free(struct convoy *convoy)
{
	free(convoy->addresses);
	free(convoy->nodes);
}

static int convoy_locate(struct convoy *convoy, const struct hint_target *target,
                         const uint64_t *pages, size_t count, struct error *err)
{
	convoy->addresses = xcalloc(count + 1, sizeof(*convoy->addresses));
	convoy->nodes = xcalloc(2 * count + 1, sizeof(*convoy->nodes));
	convoy->targets = convoy->nodes + count;
	for (size_t i = 0; i < count; i++)
		convoy->addresses[i] = target->data + pages[i] * target->page_bytes;
	return pages_nodes(convoy->addresses, count, convoy->nodes, err);
}

/* Takes located page `i` along. Calls must rise. */
static void convoy_take(struct convoy *convoy, size_t i, int to)
{
	convoy->addresses[convoy->count] = convoy->addresses[i];
	convoy->nodes[convoy->count] = convoy->nodes[i];
	convoy->targets[convoy->count++] = to;
}

static int convoy_move(struct convoy *convoy, const struct hint_target *target,
                       _Atomic uint64_t *moved_bytes, struct error *err)
{
	long moved = pages_move(convoy->addresses, convoy->count, convoy->targets, err);

	if (moved < 0)
		return (int)moved;
	*moved_bytes += (uint64_t)moved * target->page_bytes;
	return 0;
}

/* The kernel moves a run of pages with one target at a time, so each fast node gets a stretch. */
static int bring_up(const struct hint_target *target, const uint64_t *pages, size_t count,
                    struct error *err)
{
	CLEANUP(convoy_free) struct convoy convoy = { 0 };
	size_t stretch = divide_up(count, (uint64_t)hwloc_bitmap_weight(target->fast_nodes));
	int to = -1;

	TRY(convoy_locate(&convoy, target, pages, count, err));
	for (size_t i = 0; i < count; i++) {
		if (i % stretch == 0)
			to = hwloc_bitmap_next(target->fast_nodes, to);
		if (convoy.nodes[i] >= 0 && !idset_has(target->fast_nodes, convoy.nodes[i]))
			convoy_take(&convoy, i, to);
	}
	TRY(convoy_move(&convoy, target, &target->progress->moved_up_bytes, err));
	for (size_t i = 0; i < convoy.count; i++)
		if (convoy.targets[i] >= 0)
			target->origins[(size_t)((char *)convoy.addresses[i] - target->data) /
			                target->page_bytes] = (uint16_t)(convoy.nodes[i] + 1);
	return 0;
}

/* Only what was brought up goes back, or the fast tier would stand empty. */
static int take_back(const struct hint_target *target, const uint64_t *pages, size_t count,
                     struct error *err)
{
	CLEANUP(convoy_free) struct convoy convoy = { 0 };

	TRY(convoy_locate(&convoy, target, pages, count, err));
	for (size_t i = 0; i < count; i++) {
		int origin = atomic_exchange(&target->origins[pages[i]], 0) - 1;

		if (origin >= 0 && idset_has(target->fast_nodes, convoy.nodes[i]))
			convoy_take(&convoy, i, origin);
	}
	target->progress->tallies[TALLY_HINT_COLD_BYTES] += convoy.count * target->page_bytes;
	return convoy_move(&convoy, target, &target->progress->moved_down_bytes, err);
}

/* move_pages() leaves a swapped page where it is, so that is asked for in either case. */
int hint_fetch(const struct hint_target *target, const uint64_t *pages, size_t count,
               struct error *err)
{
	TRY(advise(target, pages, count, MADV_WILLNEED, TALLY_HINT_AHEAD_BYTES, err));
	return target->origins ? bring_up(target, pages, count, err) : 0;
}

int hint_release(const struct hint_target *target, const uint64_t *pages, size_t count,
                 struct error *err)
{
	return target->origins
	               ? take_back(target, pages, count, err)
	               : advise(target, pages, count, MADV_COLD, TALLY_HINT_COLD_BYTES, err);
}
