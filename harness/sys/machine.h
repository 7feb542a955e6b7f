/* All that planning needs to know of a machine. Reading it changes nothing. */
#pragma once

#include "sys/memory/damon.h"
#include "sys/memory/topology.h"

struct machine {
	const char *root;
	struct topology topology;
	bool privileged;
	bool emulated; /* it is the lab's guest */
	bool weighted_interleave, cgroup_memory, cgroup_io;
	json_t *knobs; /* name: reading, for the system-wide knobs that this kernel has */
	bool psi;
	enum damon_state damon;
};

/* With a root other than "", the machine is taken to be ours to change. */
int machine_load(const char *root, struct machine *machine, struct error *err);
void machine_free(struct machine *machine);

/* The "platform" of a result. */
json_t *machine_to_json(const struct machine *machine);
