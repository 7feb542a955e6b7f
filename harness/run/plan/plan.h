/* What a run will do, and the questions that can be asked of that. planner.h makes a plan. */
#pragma once

#include "run/plan/nodes.h"
#include "sys/machine.h"

struct plan_cell {
	const struct cell *cell;
	struct workload_spec spec;
	char *skip_reason; /* NULL if it runs */
	uint64_t bytes[TIER_COUNT];
	uint64_t others_fast_bytes; /* as in struct cell_facts */
	struct mechanism_plan mechanisms;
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
	uint64_t accelerator_bytes;      /* the most of any cell */
	bool confined;                   /* to some of the machine's nodes */
	bool holds[TIER_COUNT];          /* with balloons */
	bool closes_other_slow;          /* likewise, at size 0 */
	uint64_t watermark_scale_factor; /* for the whole run; 0 leaves it as it is */
	bool changes_system;
	bool observes;       /* a job that is running already */
	uint64_t file_bytes; /* the most that there is in data files under `ssd` */
};

void plan_cell_free(struct plan_cell *cell);
void plan_free(struct plan *plan);

/* Whether a run keeps to one socket. One that is silent on tiering takes the whole machine. */
bool plan_confines(const struct profile *profile);

static inline bool plan_has_tier(const struct plan *plan, enum tier tier)
{
	return !hwloc_bitmap_iszero(plan->nodes.of[tier]);
}

static inline bool plan_holds_any(const struct plan *plan)
{
	return plan->holds[TIER_FAST] || plan->holds[TIER_SLOW] || plan->holds[TIER_POOL];
}

/* A plan for another machine is of use before its folder has been chosen. */
static inline bool plan_has_drive(const struct plan *plan)
{
	return plan->ssd || *plan->machine->root;
}

static inline uint64_t plan_cell_memory_bytes(const struct plan_cell *cell)
{
	return cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW] + cell->bytes[TIER_POOL];
}

/* The nodes that hold the accelerator's cache. */
hwloc_const_bitmap_t plan_accelerator_nodes(const struct plan *plan);
/* What a tier's nodes have to give, after any stand-in for the accelerator. */
uint64_t plan_available_bytes(const struct plan *plan, enum tier tier);
/* What the balloons lock during a cell. */
uint64_t plan_held_bytes(const struct plan *plan, const struct plan_cell *cell);
/* A probe has no traffic to settle, and may have a window of its own. */
struct run_section plan_cell_timing(const struct plan *plan, const struct plan_cell *cell);

/* Whether a yes-or-no knob is on in this cell: by its policy, or else as it stands. */
bool plan_cell_has(const struct plan *plan, const struct plan_cell *cell, const char *knob_name);

static inline bool plan_cell_demotes(const struct plan *plan, const struct plan_cell *cell)
{
	return plan_cell_has(plan, cell, "demotion_enabled");
}
