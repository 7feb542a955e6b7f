/*
 * The memory of tier 0. The supervisor owns and locks it, before any balloon inflates, so it is in
 * no tier's size and under no limit of the worker's cgroup. Each worker maps it.
 */
#pragma once

#include "run/plan/plan.h"

struct accelerator {
	int fd; /* or -1 */
	void *memory;
	uint64_t bytes;
};

/* Does nothing if the plan has none. Call accelerator_close() even after a failure. */
int accelerator_open(struct accelerator *accelerator, const struct plan *plan, struct error *err);
void accelerator_close(struct accelerator *accelerator);
