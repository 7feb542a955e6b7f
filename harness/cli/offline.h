/* For commands that study a profile's workload without running it, on any machine. */
#pragma once

#include "model/profile/profile.h"

/*
 * A cell's workload and tiers, sized as a run here would size them, but with no limit from what
 * this machine has. The caller frees `spec`.
 */
struct offline_cell {
	const struct cell *cell;
	struct workload_spec spec;
	uint64_t fast_bytes, slow_bytes;
};

/* Of the first cell of the workload `name` or, with NULL, of the first that has a stream. */
int offline_cell_resolve(struct offline_cell *resolved, const struct profile *profile,
                         const char *name, struct error *err);
void offline_cell_free(struct offline_cell *resolved);
