/* A tiering configuration, as data: knobs, a placement, and the mechanisms that it turns on. */
#pragma once

#include "model/mechanism.h"

struct knob;

struct policy_knob {
	const struct knob *knob;
	char *value; /* as the kernel takes it */
};

struct policy_mechanism {
	const struct mechanism *mechanism;
	void *options;
};

struct policy {
	char *name, *description, *base;
	enum placement placement;
	int is_reference;
	struct policy_knob *knobs;
	size_t knob_count;
	struct policy_mechanism *mechanisms; /* those that are on, in the order of their table */
	size_t mechanism_count;
	unsigned int traits; /* of all of them */
};

/* The keys that are neither a knob nor a mechanism's. */
extern const struct option_row policy_options[];

/*
 * Finds `name` as a [policy.NAME] section of `profile`, as NAME.ini beside one of `files` or in its
 * policies/, or built in; failing that, A+B is the keys of both. `overrides` has keys that beat the
 * policy's own.
 */
int policy_load(struct policy *policy, const char *name, const struct settings *profile,
                const struct words *files, const struct settings *overrides, struct error *err);
void policy_free(struct policy *policy);

/* The value that the policy gives a knob, or NULL. */
const char *policy_knob_value(const struct policy *policy, const char *knob);
/* Whether it arms promotion by NUMA hint faults. */
bool policy_promotes(const struct policy *policy);
/* The options of each mechanism that is on, by name, as the record and the job have them. */
json_t *policy_controllers(const struct policy *policy);
/* The most that its mechanisms keep on the drive, as a multiple of the workload's size. */
uint64_t policy_file_ratio(const struct policy *policy);

/* The names of the built-in .ini files directly in a folder of the source tree. */
void builtin_names(const char *folder, struct words *names);
