/* All that planning needs to know of a machine. Reading it changes nothing. */
#pragma once

#include "base/doc.h"
#include "sys/memory/topology.h"

struct knob;

struct machine {
	const char *root;
	struct topology topology;
	bool privileged;
	bool emulated; /* it is the lab's guest */
	bool weighted_interleave, cgroup_memory, cgroup_io;
	/* Demotion keeps to the worker's cpuset: in its first choice; and in its fallback. */
	bool cpuset_vetoes_demotion, cpuset_confines_demotion;
	json_t *knobs; /* name: reading, for the system-wide knobs that this kernel has */
	bool psi;
};

/* With a root other than "", the machine is taken to be ours to change. */
int machine_load(const char *root, struct machine *machine, struct error *err);
void machine_free(struct machine *machine);

/* For a feature that shows only once it is used, when looking must change nothing. */
bool machine_kernel_is_at_least(const char *root, const char *version);

/* How a system-wide knob read, or NULL if this kernel lacks it. */
const char *machine_knob(const struct machine *machine, const struct knob *knob);
