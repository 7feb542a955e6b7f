/* A tiering configuration, as data: knobs, a placement, a store and controllers. */
#pragma once

#include "model/mechanism.h"

struct knob;

enum weighting {
	WEIGHTING_BANDWIDTH,
	WEIGHTING_SIZE,
	WEIGHTING_GIVEN,
};

struct policy_knob {
	const struct knob *knob;
	char *value; /* as the kernel takes it */
};

struct tmo_options {
	int on;
	uint64_t interval_ns;
	double reclaim_ratio, pressure;
};

struct throttle_options {
	int on;
	double queue, pause_max;
	uint64_t write_bytes_per_s; /* 0: no limit */
};

struct damon_options {
	int on;
	uint64_t interval_ns, cold_age_ns;
	double cpu_share;
};

enum hints {
	HINTS_NO,
	HINTS_ADVISE,
	HINTS_MOVE,
};

struct hint_options {
	int kind, after_use;
	uint64_t ahead_ns, threads;
};

struct segment_options {
	int on;
	double share, batch_share;
};

struct managed_options {
	int on;
	uint64_t segment_bytes;
};

struct policy {
	char *name, *description, *base, *weights;
	int placement;
	enum weighting weighting;
	unsigned int fast_weight, slow_weight;
	struct policy_knob *knobs;
	size_t knob_count;
	struct tmo_options tmo;
	struct throttle_options throttle;
	struct damon_options damon;
	struct hint_options hints;
	struct segment_options segment;
	struct managed_options managed;
};

/* One that the supervisor runs. */
static inline bool policy_has_controller(const struct policy *policy)
{
	return policy->tmo.on || policy->throttle.on || policy->damon.on;
}

/* Whether it changes how the worker keeps its rows. */
static inline bool policy_has_store(const struct policy *policy)
{
	return policy->hints.kind != HINTS_NO || policy->segment.on || policy->managed.on;
}

/* Whether it puts pages there by itself, as opposed to having the kernel's reclaim do so. */
static inline bool policy_needs_slow_tier(const struct policy *policy)
{
	return policy->placement == PLACEMENT_SLOW || policy->placement == PLACEMENT_INTERLEAVE ||
	       policy->damon.on || policy->segment.on || policy->hints.kind == HINTS_MOVE;
}

extern const struct option_row policy_options[];

/*
 * Finds `name` as a [policy.NAME] section of `profile`, as NAME.ini in `folder` or its policies/,
 * or built in; failing that, A+B is the keys of both. `folder` may be NULL. `overrides` has keys
 * that beat the policy's own.
 */
int policy_load(struct policy *policy, const char *name, const struct settings *profile,
                const char *folder, const struct settings *overrides, struct error *err);
void policy_free(struct policy *policy);

/* The value that the policy gives a knob, or NULL. */
const char *policy_knob_value(const struct policy *policy, const char *knob);
/* Whether it arms promotion by NUMA hint faults. */
bool policy_promotes(const struct policy *policy);
const char *policy_placement_name(const struct policy *policy);
/* The parameters of each controller and store that it has, by name. */
json_t *policy_mechanisms_to_json(const struct policy *policy);

/* The names of the built-in .ini files directly in a folder of the source tree. */
void builtin_names(const char *folder, struct words *names);
