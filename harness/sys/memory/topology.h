/* The machine's nodes and CPUs, discovered once and then passed around as a plain value. */
#pragma once

#include "base/error.h"
#include "sys/devices/cxl.h"

#define NODE_FOLDER "/sys/devices/system/node/node"

enum node_kind {
	NODE_UNKNOWN,
	NODE_DRAM,
	NODE_CXL,
	NODE_HBM,
	NODE_GPU,
	NODE_NVM,
};

struct node {
	int id;
	int tier;   /* the kernel's; smaller is faster; -1 if it lists none */
	int socket; /* -1 if it is not local to just one */
	bool has_cpus;
	enum node_kind kind;
	uint64_t bytes, available_bytes;
	double latency_ns, bandwidth_bytes_per_s; /* firmware's claims for reads, or NAN */
	uint64_t watermark_gap_bytes;             /* from the min watermark to the high one */
	uint64_t least_gap_bytes;         /* to which vm.watermark_scale_factor can narrow that */
	double anonymous_bytes;           /* in use now, that reclaim could demote or swap */
	int nearest_cpu_node;             /* its own number if it has CPUs; -1 if nothing says */
	bool forbidden;                   /* to this process, by its cpuset */
	bool cpus_unknown, bytes_unknown; /* a partial copy does not say */
	char subtype[16];                 /* hwloc's, or "" */
	char evidence[256];               /* for its kind */
};

struct cpu {
	int id, socket;
	int node;    /* -1 if it has no memory of its own */
	int sibling; /* 0 for the first thread of a core */
	int cache;   /* the same for the CPUs that share an L3 cache */
};

struct topology {
	struct node *nodes; /* by rising id */
	size_t node_count;
	struct cpu *cpus; /* those this process may use, neighbours together */
	size_t cpu_count;
	uint64_t page_bytes, huge_page_bytes;
	struct cxl_inventory cxl;
	char cpu_model[128];
	uint64_t cache_bytes; /* the last level, over one socket; 0 if it is not known */
};

#define for_each_node(item, topology)                                                              \
	for (struct node * (item) = (topology)->nodes;                                             \
	     (item) && (item) < (topology)->nodes + (topology)->node_count; (item)++)

/* A partial copy of /sys may give no node at all. Call topology_free() even after a failure. */
int topology_load(const char *root, struct topology *topology, struct error *err);
void topology_free(struct topology *topology);

/* NULL if there is no such node. */
struct node *topology_node(const struct topology *topology, int id);
uint64_t topology_available_bytes(const struct topology *topology, hwloc_const_bitmap_t nodes);
/* The memory that a socket's CPUs have to themselves: what "slower" is measured against. */
const struct node *topology_reference(const struct topology *topology, int socket);

/* In topology_hwloc.c: the environment variable that points hwloc at another machine, or NULL. */
const char *topology_foreign_variable(void);
/* For topology.c: CPUs, sockets, firmware's figures and, from XML, CXL devices. */
int topology_ask_hwloc(const char *root, struct topology *topology, struct error *err);

/* In node_kind.c: sets each node's kind and evidence, and matches CXL devices to nodes. */
void topology_classify(const char *root, struct topology *topology);
const char *node_kind_name(enum node_kind kind);
