/*
 * Makes a plan from a profile and a description of a machine. It changes nothing, so it is tested
 * against machines far larger than the one that it runs on.
 */
#pragma once

#include "model/record/manifest.h"
#include "run/plan/plan.h"

/* plan_make() fails with this where the lab would have what this machine lacks. */
#define PLAN_NEEDS_TIERS (-ENODEV)

/* What a cell had in an earlier run. It stands for the sizes that are shares of what is free. */
struct earlier_sizes {
	bool is_known;
	uint64_t tier_bytes[TIER_COUNT];
	uint64_t probe_free_bytes; /* on its node; 0 unless it is a probe */
};

/* `cell` may be NULL. */
struct earlier_sizes earlier_sizes_of(const struct cell_facts *cell);

struct plan_request {
	const struct profile *profile;
	const struct machine *machine;
	const char *default_ssd;             /* $TIERBENCH_SSD, or NULL */
	const struct earlier_sizes *earlier; /* one for each of the profile's cells, or NULL */
};

/* Gives the profile's probes this machine's nodes. It comes before planning. */
int plan_bind(struct profile *profile, const struct machine *machine, struct error *err);

/* Call plan_free() even after a failure. */
int plan_make(struct plan *plan, const struct plan_request *request, struct error *err);
