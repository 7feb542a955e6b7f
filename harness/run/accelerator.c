#include "run/accelerator.h"

#include <sys/mman.h>

int accelerator_open(struct accelerator *accelerator, const struct plan *plan, struct error *err)
{
	hwloc_const_bitmap_t nodes = plan_accelerator_nodes(plan);
	uint64_t bytes = roundup(plan->accelerator_bytes, page_size());
	void *memory = MAP_FAILED;

	if (!bytes)
		return 0;
	accelerator->fd = memfd_create("tierbench-accelerator", MFD_CLOEXEC);
	if (accelerator->fd >= 0 && ftruncate(accelerator->fd, (off_t)bytes) == 0)
		memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, accelerator->fd, 0);
	if (memory == MAP_FAILED)
		return fail_errno(err, "cannot map %s for the accelerator",
		                  units_bytes((double)bytes).text);
	*accelerator = (struct accelerator){ accelerator->fd, memory, bytes };
	if (plan->machine->topology.node_count > 1)
		TRY(pages_place(memory, bytes,
		                hwloc_bitmap_weight(nodes) > 1 ? PAGES_INTERLEAVE : PAGES_BIND,
		                nodes, err));
	if (mlock(memory, bytes) == 0)
		return 0;
	/* A run without privilege holds no tier, so nothing presses on this memory. */
	if (plan->changes_system)
		return fail_errno(err, "cannot lock the accelerator's memory");
	memset(memory, 0, bytes);
	return 0;
}

void accelerator_close(struct accelerator *accelerator)
{
	if (accelerator->memory)
		munmap(accelerator->memory, accelerator->bytes);
	close_fd(&accelerator->fd);
	accelerator->memory = NULL;
}
