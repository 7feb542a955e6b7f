/* Which nodes and CPUs a run uses: a pure function of the profile's [tiers] and the topology. */
#pragma once

#include "model/profile/profile.h"
#include "sys/memory/topology.h"

struct node_choice {
	hwloc_bitmap_t of[TIER_COUNT];
	hwloc_bitmap_t accelerator; /* empty if the fast nodes are to stand in */
	/* Lower-tier nodes outside the run, which demotion can still reach. */
	hwloc_bitmap_t other_slow;
	bool can_demote; /* the kernel ranks the slow nodes below the fast ones */
	int *cpus;       /* in the order that threads take them: cores first, caches in turn */
	size_t cpu_count, core_count;
};

/* Whether the kernel ranks it below the DRAM of its socket, so that demotion can reach it. */
bool node_in_lower_tier(const struct topology *topology, const struct node *node);

/* TIER_COUNT if the node is in none. */
enum tier nodes_tier_of(const struct node_choice *choice, int node);
/* Whether the kernel ranks all of one tier's nodes below all of another's. */
bool nodes_rank_below(const struct node_choice *choice, const struct topology *topology,
                      enum tier lower, enum tier upper);

/* Whether no run or probe may touch it: it is a GPU's memory or, for all that is known, may be. */
bool nodes_leave_out(const struct node_choice *choice, const struct node *node);

/* Unless `one_socket`, the whole machine is used. Call node_choice_free() even after a failure. */
int nodes_choose(struct node_choice *choice, const struct topology *topology,
                 const struct cell *cell, bool one_socket, struct error *err);
/* Each of the run's CPU nodes with each of its memory nodes or, unless `one_socket`, with all. */
void nodes_list_pairs(const struct node_choice *choice, const struct topology *topology,
                      bool one_socket, struct node_pairs *pairs);
/* Those of the choice's CPUs that are in one node, in the same order. The caller frees them. */
int *nodes_cpus_of(const struct node_choice *choice, const struct topology *topology, int node,
                   size_t *count, size_t *core_count);
void node_choice_free(struct node_choice *choice);
