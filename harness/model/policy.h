/* A tiering configuration: knob values and a placement. The runner applies it; it is only data. */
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

struct policy {
	char *name, *description, *base, *weights;
	int placement;
	enum weighting weighting;
	unsigned int fast_weight, slow_weight;
	struct policy_knob *knobs;
	size_t knob_count;
};

extern const struct option_row policy_options[];

/*
 * Finds `name` as a [policy.NAME] section of `profile`, as NAME.ini in `folder` or its policies/,
 * or built in. `folder` may be NULL. `overrides` has keys that beat the policy's own.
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
