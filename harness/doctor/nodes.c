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

static void add_blocks(const char *root, int node, json_t *doc, json_t *findings)
{
	auto_words struct words blocks = { 0 };
	double online = 0;

	kfile_glob(&blocks, root, NODE_FOLDER "%d/memory[0-9]*", node);
	doc_array(doc, "zones");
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
			doc_append_text(doc_get(doc, "zones"), "%s", zone);
	}
	doc_set_number(doc, "blocks", blocks.count ? (double)blocks.count : NAN);
	doc_set_number(doc, "online_blocks", blocks.count ? online : NAN);
	if (online < (double)blocks.count)
		doctor_problem(findings,
		               "see why in dmesg, then online them with 'daxctl online-memory' or "
		               "chmem; tierbench never does",
		               "only %.0f of the %zu memory blocks of node %d are online", online,
		               blocks.count, node);
}

static void add_latency(const struct machine *machine, const struct node *node, json_t *doc)
{
	double latency_ns = NAN;
	struct error err;

	if (*machine->root)
		doc_set_text(doc, "latency_reason", "only the running machine can be measured");
	else if (latency_probe(&machine->topology, node, &latency_ns, &err) < 0)
		doc_set_text(doc, "latency_reason", "%s", err.what);
	doc_set_number(doc, "measured_latency_ns", latency_ns);
}

static double measured_ns(const struct machine *machine, const struct node *node,
                          const json_t *docs)
{
	/* An emulated slow node is no slower. */
	return machine->emulated
	               ? NAN
	               : doc_number(json_array_get(docs, (size_t)(node - machine->topology.nodes)),
	                            "measured_latency_ns");
}

static void compare_with_dram(const struct machine *machine, const struct node *node,
                              json_t *findings)
{
	const struct node *local = topology_reference(&machine->topology, node->socket);
	const json_t *docs = doc_get(findings, "nodes");
	double measured = measured_ns(machine, node, docs) / measured_ns(machine, local, docs),
	       claimed = node->latency_ns / local->latency_ns;
	bool lower = local->tier >= 0 && node->tier > local->tier;

	if (node == local || node->kind == NODE_GPU)
		return;
	if (lower && (node->kind == NODE_HBM || claimed < 1))
		doctor_problem(findings,
		               "use Linux 6.8 or later, which ranks by firmware's figures; until "
		               "then, demotion would go to it",
		               "the kernel ranks node %d (%s) in a slower tier than node %d, and "
		               "firmware disagrees: it is faster",
		               node->id, node_kind_name(node->kind), local->id);
	else if (lower && measured < 1)
		doctor_problem(findings, "check the firmware's HMAT and CDAT tables",
		               "the kernel ranks node %d in a slower tier than node %d, and "
		               "measurement disagrees: it has %s times the latency",
		               node->id, local->id, units_number(measured).text);
	else if (node->tier >= 0 && node->tier < local->tier &&
	         (claimed > 1 || measured > LATENCY_RATIO_MAX) && node->kind != NODE_HBM)
		doctor_problem(findings, "check the firmware's HMAT and CDAT tables",
		               "the kernel ranks node %d in a faster tier than node %d, and its "
		               "latency disagrees",
		               node->id, local->id);
	if (measured > LATENCY_RATIO_MAX * claimed || claimed > LATENCY_RATIO_MAX * measured)
		doctor_problem(findings, "check the link, and the firmware's HMAT and CDAT tables",
		               "firmware gives node %d %s times the latency of node %d, and "
		               "measurement disagrees: %s times",
		               node->id, units_number(claimed).text, local->id,
		               units_number(measured).text);
}

void doctor_add_nodes(const struct doctor *doctor, json_t *findings)
{
	const struct machine *machine = doctor->machine;
	const struct topology *topology = &machine->topology;

	for (size_t i = 0; i < topology->node_count; i++) {
		json_t *doc = json_array_get(doc_get(findings, "nodes"), i);

		add_blocks(machine->root, topology->nodes[i].id, doc, findings);
		add_latency(machine, &topology->nodes[i], doc);
		if (topology->nodes[i].forbidden && topology->nodes[i].bytes)
			doctor_problem(
				findings,
				"run outside that cpuset, or add the node to its cpuset.mems",
				"this process's cpuset keeps it from node %d",
				topology->nodes[i].id);
	}
	for_each_node(node, topology)
		compare_with_dram(machine, node, findings);
}
