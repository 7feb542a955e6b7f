/* Each node's blocks and latency, and whether kernel, firmware and measurement agree on it. */
#include "base/units.h"
#include "doctor/doctor.h"
#include "sys/kfile.h"
#include "sys/memory/latency_probe.h"

#define LATENCY_RATIO_MAX 1.5 /* the probe is rough, and so are firmware's figures */

/* A node links to its blocks, but a copy may have just one end of the link. The caller frees it. */
static char *block_file(const char *root, int node, const char *block, const char *name)
{
	return kfile_read(root, NODE_FOLDER "%d/%s/%s", node, block, name)
	               ?: kfile_read(root, "/sys/devices/system/memory/%s/%s", block, name);
}

static void add_blocks(const char *root, int node, struct diagnosed_node *found,
                       struct notices *problems)
{
	auto_words struct words blocks = { 0 };
	double online = 0;

	kfile_glob(&blocks, root, NODE_FOLDER "%d/memory[0-9]*", node);
	for (size_t i = 0; i < blocks.count && !isnan(online); i++) {
		const char *block = text_last_part(blocks.items[i]);
		auto_free char *state = block_file(root, node, block, "state")
		                                ?: block_file(root, node, block, "online");
		bool is_online = state && (text_after(state, "online") || text_equal(state, "1"));
		/* An online block names its one zone; "none" if it spans several. */
		auto_free char *zone =
			is_online ? block_file(root, node, block, "valid_zones") : NULL;

		online += state ? is_online : NAN;
		if (zone && !text_equal(zone, "none"))
			words_add_once(&found->zones, "%s", zone);
	}
	found->blocks = blocks.count ? (double)blocks.count : NAN;
	found->online_blocks = blocks.count ? online : NAN;
	if (online < (double)blocks.count)
		notice_add(problems,
		           "check dmesg for the cause, then bring the blocks online with 'daxctl "
		           "online-memory' or chmem; tierbench never does this itself",
		           "only %.0f of the %zu memory blocks of node %d are online", online,
		           blocks.count, node);
}

static void add_latency(const struct machine *machine, const struct node *node,
                        struct diagnosed_node *found)
{
	struct error err;

	found->measured_latency_ns = NAN;
	if (*machine->root)
		found->latency_reason =
			xstrdup("latency cannot be measured from a copy of /proc and /sys");
	else if (latency_probe(&machine->topology, node, &found->measured_latency_ns, &err) < 0)
		found->latency_reason = xstrdup(err.what);
}

static double measured_ns(const struct machine *machine, const struct node *node,
                          const struct diagnosed_node *found)
{
	/* An emulated slow node is no slower. */
	return machine->emulated ? NAN : found[node - machine->topology.nodes].measured_latency_ns;
}

/* `found` has all the nodes. */
static void compare_with_dram(const struct machine *machine, const struct node *node,
                              const struct diagnosed_node *found, struct notices *problems)
{
	const struct node *local = topology_reference(&machine->topology, node->socket);
	double measured = measured_ns(machine, node, found) / measured_ns(machine, local, found);
	double claimed = node->latency_ns / local->latency_ns;
	bool lower = local->tier >= 0 && node->tier > local->tier;

	if (node == local || node->kind == NODE_GPU)
		return;
	if (lower && (node->kind == NODE_HBM || claimed < 1))
		notice_add(problems,
		           "use Linux 6.10 or later, which ranks nodes by the firmware's figures; "
		           "this kernel would demote pages to the faster node",
		           "the kernel ranks node %d (%s) in a slower tier than node %d, but the "
		           "firmware says that it is faster",
		           node->id, node_kind_name(node->kind), local->id);
	else if (lower && measured < 1)
		notice_add(problems, "check the firmware's HMAT and CDAT tables",
		           "the kernel ranks node %d in a slower tier than node %d, but "
		           "measurement disagrees: it has %s times the latency",
		           node->id, local->id, units_number(measured).text);
	else if (node->tier >= 0 && node->tier < local->tier &&
	         (claimed > 1 || measured > LATENCY_RATIO_MAX) && node->kind != NODE_HBM)
		notice_add(problems, "check the firmware's HMAT and CDAT tables",
		           "the kernel ranks node %d in a faster tier than node %d, but its "
		           "latency disagrees",
		           node->id, local->id);
	if (measured > LATENCY_RATIO_MAX * claimed || claimed > LATENCY_RATIO_MAX * measured)
		notice_add(problems, "check the link, and the firmware's HMAT and CDAT tables",
		           "the firmware says that node %d has %s times the latency of node %d, "
		           "but measurement disagrees: the ratio is %s",
		           node->id, units_number(claimed).text, local->id,
		           units_number(measured).text);
}

void doctor_add_nodes(const struct doctor *doctor, struct diagnosis *diagnosis)
{
	const struct machine *machine = doctor->machine;
	struct notices *problems = &diagnosis->problems;

	for_each_node(node, &machine->topology) {
		struct diagnosed_node *found = APPEND(diagnosis->nodes, diagnosis->node_count);

		add_blocks(machine->root, node->id, found, problems);
		add_latency(machine, node, found);
	}
	for_each_node(node, &machine->topology)
		compare_with_dram(machine, node, diagnosis->nodes, problems);
}
