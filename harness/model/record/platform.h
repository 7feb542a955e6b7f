/* The machine and the tiers of a run, as its record has them. Unknown is NAN or NULL. */
#pragma once

#include "model/record/values.h"
#include "model/tiers.h"
#include "sys/memory/topology.h"

struct platform_node {
	int id;
	enum node_kind kind;
	char *evidence;      /* for its kind */
	double tier, socket; /* the kernel's numbers */
	enum answer has_cpus;
	double bytes;
	double firmware_latency_ns, firmware_bandwidth_bytes_per_s;
};

/* A CXL memory device. */
struct platform_card {
	char *name, *pci_address, *serial, *firmware;
	double ram_bytes, pmem_bytes;
	struct link negotiated_link, capable_link, slot_link;
	struct node_ids nodes; /* that its memory has been added to */
};

struct platform {
	char *hostname, *kernel, *kernel_build, *kernel_cmdline, *boot_id;
	char *architecture, *cpu_model;
	bool emulated; /* it is the lab's guest */
	double cpus, page_bytes, memory_block_bytes;
	struct platform_node *nodes;
	size_t node_count;
	bool lists_cards; /* early records do not */
	struct platform_card *cards;
	size_t card_count;
	json_t *knobs; /* name: reading, as they were before the run */
};

/* Each gives NULL if there is none. */
const struct platform_node *platform_node(const struct platform *platform, int id);
const struct platform_card *platform_card(const struct platform *platform, const char *name);

struct tier_drive {
	char *name, *model, *serial, *firmware;
};

/* What each tier was made of. Their sizes are the cells'. */
struct run_tiers {
	struct node_ids nodes[TIER_COUNT];
	bool held[TIER_COUNT];           /* to its size, by balloons */
	struct node_ids closed_nodes;    /* slow ones outside the run, which a balloon filled */
	uint64_t watermark_scale_factor; /* that the run set, to suit them; or 0 */
	bool named_by_user, can_demote;

	bool has_accelerator;
	struct node_ids accelerator_nodes;
	bool accelerator_is_stand_in;

	char *ssd; /* the folder */
	uint64_t swap_bytes;
	double ssd_endurance_bytes;
	struct tier_drive *drives;
	size_t drive_count;
};

extern const struct schema node_kind_schema, platform_schema, platform_card_schema,
	run_tiers_schema;
