/*
 * Makes a plan from a profile and a description of a machine. It changes nothing, so it is tested
 * against machines far larger than the one that it runs on.
 */
#pragma once

#include "run/plan/plan.h"

/* plan_make() fails with this where the lab would have what this machine lacks. */
#define PLAN_NEEDS_TIERS (-ENODEV)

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
