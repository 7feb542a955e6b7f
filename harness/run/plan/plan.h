/* What a run will do. A pure function of profile and machine, so it is tested against big ones. */
#pragma once

#include "model/managed.h"
#include "run/plan/nodes.h"
#include "sys/machine.h"
#include "sys/memory/pages.h"

/* plan_make() fails with this where the lab would have what this machine lacks. */
#define PLAN_NEEDS_TIERS (-ENODEV)

struct plan_cell {
	const struct cell *cell;
	json_t *spec;
	char *skip_reason; /* NULL if it runs */
	uint64_t bytes[TIER_COUNT];
	enum pages_mode mode;
	unsigned int fast_weight, slow_weight; /* pages for each node, when interleaving */
	struct managed_layout managed;         /* all 0 under any other store */
};

struct plan_trial {
	size_t cell;
	uint64_t number;
};

struct plan {
	const struct profile *profile;
	const struct machine *machine;
	struct node_choice nodes;
	struct plan_cell *cells; /* one for each of the profile's */
	struct plan_trial *trials;
	size_t trial_count;
	size_t finished_count; /* before it was resumed; these are not among `trials` */

	const char *ssd; /* or NULL */
	uint64_t swap_bytes;
	uint64_t accelerator_bytes; /* the most of any cell */
	bool confined;              /* to some of the machine's nodes */
	bool holds[TIER_COUNT];     /* with balloons */
	bool closes_other_slow;     /* likewise, at size 0 */
	bool changes_system;
	bool observes;       /* a job that is running already */
	uint64_t file_bytes; /* the most that there is in data files under `ssd` */
};

struct plan_request {
	const struct profile *profile;
	const struct machine *machine;
	const char *default_ssd; /* $TIERBENCH_SSD, or NULL */
	const json_t *resumed; /* a manifest whose sizes stand for those that are shares, or NULL */
};

/* Gives the profile's probes this machine's nodes. It comes before planning. */
int plan_bind(struct profile *profile, const struct machine *machine, struct error *err);

/* Call plan_free() even after a failure. */
int plan_make(struct plan *plan, const struct plan_request *request, struct error *err);
void plan_free(struct plan *plan);

/* Whether a run keeps to one socket. One that is silent on tiering takes the whole machine. */
bool plan_confines(const struct profile *profile);

/* The size that [tiers] asks for, given what is available. */
uint64_t plan_tier_bytes(const struct tier_request *asked, uint64_t available_bytes);
uint64_t plan_swap_bytes(const struct tiers_section *tiers, uint64_t workload_bytes);

static inline bool plan_holds_any(const struct plan *plan)
{
	return plan->holds[TIER_FAST] || plan->holds[TIER_SLOW] || plan->holds[TIER_POOL];
}

static inline uint64_t plan_cell_memory_bytes(const struct plan_cell *cell)
{
	return cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW] + cell->bytes[TIER_POOL];
}

/* The nodes that hold the accelerator's cache. */
hwloc_const_bitmap_t plan_accelerator_nodes(const struct plan *plan);
/* What a tier's nodes have to give, after any stand-in for the accelerator. */
uint64_t plan_available_bytes(const struct plan *plan, enum tier tier);
/* A probe has no traffic to settle, and may have a window of its own. */
struct run_section plan_cell_timing(const struct plan *plan, const struct plan_cell *cell);
/* What the balloons lock during a cell. */
uint64_t plan_held_bytes(const struct plan *plan, const struct plan_cell *cell);

/* Whether a yes-or-no knob is on in this cell: by its policy, or else as it stands. */
bool plan_cell_has(const struct plan *plan, const struct plan_cell *cell, const char *knob_name);

static inline bool plan_cell_demotes(const struct plan *plan, const struct plan_cell *cell)
{
	return plan_cell_has(plan, cell, "demotion_enabled");
}

/* In plan_policy.c: decides whether, and with what placement, a cell's policy can run here. */
void plan_policy(const struct plan *plan, struct plan_cell *cell);
bool plan_policy_changes_system(const struct plan *plan, const struct plan_cell *cell);

/* In plan_managed.c: lays out a managed cell's store, or says why it cannot have one. */
char *plan_managed(const struct plan *plan, struct plan_cell *cell);
