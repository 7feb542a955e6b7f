/* What `doctor` finds out about a machine. docs/topics/doctor.md describes it as JSON. */
#pragma once

#include "model/notice.h"
#include "model/record/platform.h"

enum diagnosis_source {
	SOURCE_LIVE,
	SOURCE_SYSROOT, /* a copy of /proc and /sys */
	SOURCE_HWLOC,   /* a topology that hwloc was told to load */
};

/* What is known of a node beyond its entry in the platform. */
struct diagnosed_node {
	struct words zones;
	double blocks, online_blocks; /* or NAN */
	double measured_latency_ns;   /* NAN, with a reason, if it was not measured */
	char *latency_reason;
};

enum medium {
	MEDIUM_UNKNOWN,
	MEDIUM_NVME,
	MEDIUM_SSD,
	MEDIUM_DISK,
	MEDIUM_ZRAM,
	MEDIUM_RAM,
};

struct diagnosed_drive {
	char *name, *model, *serial, *firmware;
	enum medium kind;
};

struct diagnosed_drives {
	struct diagnosed_drive *items;
	size_t count;
};

struct diagnosed_swap {
	char *path;
	enum medium kind;
	uint64_t bytes, used_bytes;
	int priority;
	struct diagnosed_drives drives; /* behind it */
};

/* Whether a policy, a collector or a system call works here. */
struct capability {
	char *name;
	enum answer works;
	char *reason, *remedy; /* NULL if it works */
};

struct capabilities {
	struct capability *items;
	size_t count;
};

struct diagnosis {
	const char *tool_version;
	enum diagnosis_source source;
	struct platform platform;
	struct diagnosed_node *nodes; /* one for each of the platform's */
	size_t node_count;

	/* What a run would use. */
	struct node_ids fast_nodes, slow_nodes;
	bool can_demote, named_by_user;

	struct diagnosed_drives drives;
	bool swap_is_known;
	struct diagnosed_swap *swap;
	size_t swap_count;
	enum answer zswap;

	struct capabilities policies, collectors, calls;
	struct notices problems;
	json_t *counters; /* each collector's raw reading, and "diskstats" */
};

const char *medium_name(enum medium medium);
json_t *diagnosis_to_json(const struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);
