/* The cells of each workload, arranged along the keys that a sweep varies. */
#pragma once

#include "model/summary/summary.h"

/* A key that takes several values. */
struct sweep_axis {
	const char *key;     /* "workload.size" */
	const char *label;   /* "size" */
	struct words values; /* as sweep_value_of() gives them, in the profile's order */
};

struct sweep {
	const char *workload;
	struct sweep_axis *axes; /* there are none if it is not swept */
	size_t axis_count;
};

/* One for each workload. They point into the summary. */
struct sweeps {
	struct sweep *items;
	size_t count;
};

struct sweeps sweeps_of(const struct summary *summary);
void sweeps_free(struct sweeps *sweeps);

/* Cells that differ only along the axes that were chosen. Skipped ones are left out. */
struct sweep_slice {
	char *name; /* their policy, and their values on the other axes */
	const struct summary_cell **cells;
	size_t cell_count;
};

struct sweep_slices {
	struct sweep_slice *items;
	size_t count;
};

/* Lines along one axis if `second` is NULL, or else planes. */
struct sweep_slices sweep_slices_of(const struct summary *summary, const struct sweep *sweep,
                                    const struct sweep_axis *first,
                                    const struct sweep_axis *second);
void sweep_slices_free(struct sweep_slices *slices);

/* A cell's value for a key, as the profile had it. */
struct label sweep_value_of(const struct summary_cell *cell, const char *key);
