/* A tiering configuration: knobs, a placement and controllers. It is data; the runner applies it.
 */
#pragma once

#include "base/doc.h"
#include "base/option.h"

struct knob;

enum placement {
	PLACEMENT_FIRST_TOUCH,
	PLACEMENT_FAST,
	PLACEMENT_SLOW,
	PLACEMENT_INTERLEAVE,
};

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

struct policy {
	char *name, *description, *base, *weights;
	int placement;
	enum weighting weighting;
	unsigned int fast_weight, slow_weight;
	struct policy_knob *knobs;
	size_t knob_count;
	struct tmo_options tmo;
	struct throttle_options throttle;
};

static inline bool policy_has_controller(const struct policy *policy)
{
	return policy->tmo.on || policy->throttle.on;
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

/* The names of the built-in .ini files directly in a folder of the source tree. */
void builtin_names(const char *folder, struct words *names);
