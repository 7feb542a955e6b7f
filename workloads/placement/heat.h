/*
 * What the window's lookups say of placement, in hindsight: how hot each row was, set against where
 * it ended up, and what the best fixed placement of pages would have served from fast memory. The
 * stream is replayed once the tables are gone, and uses are counted for a sample of rows and pages.
 */
#pragma once

#include "workloads/placement/locator.h"

/* Of each 2^shift neighbours, one is followed. */
struct followed {
	uint64_t all, groups;
	unsigned int shift;
	_Atomic uint64_t *uses; /* for each group */
};

struct heat {
	const struct store_request *request;
	struct followed rows, pages;
	enum place *places; /* of the followed rows; NULL if they were not located */
};

struct heat_steps {
	uint64_t first, end; /* of the window */
	uint64_t first_hot;  /* where its last hot set began; rows are counted from there */
};

/* While the store is still there. */
int heat_locate_rows(struct heat *heat, const struct store *store, struct locator *locator,
                     struct error *err);
/* Fills the best share and, if rows were located outside the fast tier, the classes. */
int heat_count(struct heat *heat, struct heat_steps steps, struct placement_facts *facts,
               struct error *err);
void heat_free(struct heat *heat);
