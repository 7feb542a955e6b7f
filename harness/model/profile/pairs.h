/* The pairs of CPU node and memory node that a probe can run on, and those that a profile wants. */
#pragma once

#include "model/workload.h"

struct node_pair {
	int cpu, memory;
	bool is_local; /* no CPU node is nearer to that memory */
	bool is_slow;
};

struct node_pairs {
	struct node_pair *items;
	size_t count;
};

/* By a workload's cpu_node and memory_node. `all` is empty before the machine is known. */
int pairs_choose(const struct node_pairs *all, enum pairing pairing,
                 const struct settings *workload, struct node_pairs *chosen, struct error *err);
void pairs_free(struct node_pairs *pairs);
