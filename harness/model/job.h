/* What the supervisor sends a worker: first the job, and then orders. See channel.h. */
#pragma once

#include "model/command.h"
#include "model/record/app_metrics.h"
#include "model/workload_spec.h"
#include "sys/memory/pages.h"

struct job {
	char *version; /* TIERBENCH_VERSION; the worker must have the same */
	struct workload_spec workload;
	json_t *controllers; /* by name, the options of each mechanism that is on, stores too */
	json_t *store;       /* the layout that the plan gave a store, or NULL */

	enum pages_mode placement_mode;
	hwloc_bitmap_t placement_nodes, fast_nodes, slow_nodes, pool_nodes, accelerator_nodes;
	uint64_t placement_hz; /* lookups a second whose tier it is to find; 0 for none */
	uint64_t fast_bytes, slow_bytes, accelerator_bytes;
	int *cpus; /* one for each of the workload's threads */
	size_t cpu_count;
	hwloc_bitmap_t all_cpus; /* of the run */

	int cpu_node, memory_node; /* of a probe */
	bool has_swap;             /* likewise */
	char *ssd;                 /* a folder on the drive under test, or NULL */
	char *output;              /* a file for what a foreign program prints */
	char *scratch;             /* a folder for its commands, or NULL */
	struct app_metrics app_metrics;
	uint64_t working_set_ns; /* the length of a round of measuring that; or 0 for none */
	bool forces_working_set; /* even where it may change what a policy does */
	bool describe; /* it is to measure its stream's reuse and its rows' heat at the end */
};

/* A set of nodes or CPUs that is NULL is written as an empty one. */
extern const struct schema job_schema;

void job_free(struct job *job);
/* It borrows from both. */
struct command_site job_command_site(const struct job *job, const struct command_spec *spec);

enum order_kind {
	ORDER_FINISH, /* verify, say all that is known, and exit */
	ORDER_RUN,    /* run steps */
	ORDER_FOLLOW, /* let a foreign program run, until it marks its window, ends or is stopped */
	ORDER_WAIT,   /* do nothing until stopped */
};

/* Asks for the floor of the steps from `first_step` on. */
struct floor_order {
	uint64_t first_step, memory_bytes;
	uint64_t exact_lookups; /* beyond about this many, it samples */
};

struct order {
	enum order_kind kind;
	uint64_t steps, ns;        /* a run takes this long or, if `ns` is 0, this many steps */
	struct floor_order *floor; /* for a finish, or NULL */
	char *said;                /* likewise: the protocol lines of a setup and a load */
};

extern const struct schema order_schema;
