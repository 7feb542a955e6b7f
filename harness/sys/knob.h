/* The kernel settings that a policy may name. */
#pragma once

#include "base/option.h"

/* The bit of numa_balancing that promotes hot pages. */
#define BALANCING_PROMOTES 2

enum knob_scope {
	KNOB_SYSTEM,    /* `path` is absolute */
	KNOB_CGROUP,    /* a file of the worker's cgroup */
	KNOB_CGROUP_IO, /* the same, for the drive under test */
};

struct knob {
	struct option_row option; /* name, help and what it accepts */
	const char *path;
	enum knob_scope scope;
	bool zero_if_absent;     /* a kernel without it behaves as if it were 0 */
	bool is_in_every_cgroup; /* the top one too, which so shows whether the kernel has it */
	bool in_ticks;           /* milliseconds that the kernel rounds up to its timer's */
};

/* Ended by a row without a name. */
extern const struct knob knobs[];

/* Also takes a sysctl's full name. NULL if there is none. */
const struct knob *knob_find(const char *name);

/* Turns the user's text into what the kernel takes. The caller frees `value`. */
int knob_parse(const struct knob *knob, const char *text, char **value, struct error *err);

/* A kernel setting in a form that can be written back, or NULL. The caller frees it. */
char *knob_read(const char *root, const char *path);

/* Whether a reading shows that `value` is in force. Kernels answer in their own spelling. */
bool knob_holds(const struct knob *knob, const char *reading, const char *value);
