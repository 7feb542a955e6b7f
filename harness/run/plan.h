/* What a run will do. A pure function of profile and machine, so it is tested against big ones. */
#pragma once

#include "run/nodes.h"
#include "sys/machine.h"
#include "sys/pages.h"

/* plan_make() fails with this where the lab would have what this machine lacks. */
#define PLAN_NEEDS_TIERS (-ENODEV)

struct plan_cell {
	const struct cell *cell;
	json_t *spec;
	char *skip_reason; /* NULL if it runs */
	uint64_t fast_bytes, slow_bytes;
	enum pages_mode mode;
	unsigned int fast_weight, slow_weight; /* pages for each node, when interleaving */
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
	bool confined;               /* to some of the machine's nodes */
	bool holds_fast, holds_slow; /* with balloons */
	bool closes_other_slow;      /* likewise, at size 0 */
	bool changes_system;
};

struct plan_request {
	const struct profile *profile;
	const struct machine *machine;
	const char *default_ssd; /* $TIERBENCH_SSD, or NULL */
	const json_t *resumed;   /* a manifest whose tier sizes stand, or NULL */
};

/* Call plan_free() even after a failure. */
int plan_make(struct plan *plan, const struct plan_request *request, struct error *err);
void plan_free(struct plan *plan);

/* Whether a run keeps to one socket. One that says nothing of tiering takes the machine as it is.
 */
bool plan_confines(const struct profile *profile);

/* The size that [tiers] asks for, given what is available. */
uint64_t plan_tier_bytes(const struct amount *asked, uint64_t max_bytes, uint64_t available_bytes);
uint64_t plan_swap_bytes(const struct tiers_section *tiers, uint64_t workload_bytes);

/* What the balloons lock during a cell. */
uint64_t plan_held_bytes(const struct plan *plan, const struct plan_cell *cell);

/* Whether a yes-or-no knob is on in this cell: by its policy or, if that is silent, as it stands.
 */
bool plan_cell_has(const struct plan *plan, const struct plan_cell *cell, const char *knob_name);

static inline bool plan_cell_demotes(const struct plan *plan, const struct plan_cell *cell)
{
	return plan_cell_has(plan, cell, "demotion_enabled");
}

/* In plan_policy.c: decides whether, and with what placement, a cell's policy can run here. */
void plan_policy(const struct plan *plan, struct plan_cell *cell);
bool plan_policy_changes_system(const struct plan *plan, const struct plan_cell *cell);
