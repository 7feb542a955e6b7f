/* Finds the tier that a store's items are on, without touching them. */
#pragma once

#include "model/tiers.h"
#include "sys/memory/pages.h"
#include "workloads/stores/store.h"

/* How many items one call of locator_find() takes. */
#define LOCATOR_BATCH 256

struct locator {
	const struct job *job;
	struct page_finder pages;
};

/*
 * Gives each item's place. PLACE_UNKNOWN is for one that is in memory but not mapped, so that the
 * kernel will not name its node: it has been read ahead from swap, or is being migrated.
 */
int locator_find(struct locator *locator, const struct store *store, const uint64_t *items,
                 size_t count, enum place *places, struct error *err);
/* The same for addresses, where NULL stands for what is on the drive. */
int locator_find_addresses(struct locator *locator, void *const *addresses, size_t count,
                           enum place *places, struct error *err);
