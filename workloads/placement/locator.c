#include "workloads/placement/locator.h"

#include <sys/mman.h>

/* A node outside the run is one that demotion has leaked to, and so a slow one. */
static enum place place_of_node(const struct job *job, int node)
{
	if (idset_has(job->fast_nodes, node) || idset_has(job->accelerator_nodes, node))
		return PLACE_FAST;
	return idset_has(job->pool_nodes, node) ? PLACE_POOL : PLACE_SLOW;
}

static bool is_in_memory(void *address)
{
	unsigned char state = 0;

	mincore((char *)address - (uintptr_t)address % page_size(), 1, &state);
	return state & 1;
}

int locator_find_addresses(struct locator *locator, void *const *addresses, size_t count,
                           enum place *places, struct error *err)
{
	void *present[LOCATOR_BATCH];
	size_t owners[LOCATOR_BATCH], asked = 0;
	int nodes[LOCATOR_BATCH];

	for (size_t i = 0; i < count; i++) {
		places[i] = PLACE_SSD;
		owners[asked] = i;
		present[asked] = addresses[i];
		asked += addresses[i] != NULL;
	}
	if (asked)
		TRY(page_finder_locate(&locator->pages, present, asked, nodes, err));
	for (size_t i = 0; i < asked; i++) {
		if (nodes[i] >= 0)
			places[owners[i]] = place_of_node(locator->job, nodes[i]);
		else if (is_in_memory(present[i]))
			places[owners[i]] = PLACE_UNKNOWN;
	}
	return 0;
}

int locator_find(struct locator *locator, const struct store *store, const uint64_t *items,
                 size_t count, enum place *places, struct error *err)
{
	void *addresses[LOCATOR_BATCH];

	for (size_t i = 0; i < count; i++)
		addresses[i] = store_find(store, items[i]);
	return locator_find_addresses(locator, addresses, count, places, err);
}
