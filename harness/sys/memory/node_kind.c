/* What each node's memory is, by the strongest evidence. Having no CPUs is evidence of nothing. */
#include "base/units.h"
#include "sys/kfile.h"
#include "sys/memory/topology.h"

#define HBM_BANDWIDTH_RATIO 2.0
/* Interleaved CXL cards can match the bandwidth of HBM, but their latency is higher than this. */
#define HBM_LATENCY_RATIO 1.5

const char *node_kind_name(enum node_kind kind)
{
	return (const char *[]){ "unknown", "dram", "cxl", "hbm", "gpu", "nvm" }[kind];
}

static PRINTF(3) void conclude(struct node *node, enum node_kind kind, const char *format, ...)
{
	va_list args;

	node->kind = kind;
	va_start(args, format);
	vsnprintf(node->evidence, sizeof(node->evidence), format, args);
	va_end(args);
}

static void by_gpu_driver(const char *root, const struct topology *topology)
{
	auto_words struct words gpus = { 0 };

	kfile_glob(&gpus, root, "/proc/driver/nvidia/gpus/*");
	for (size_t i = 0; i < gpus.count; i++) {
		double id = kfile_field(root, "Node:", "%s/numa_status", gpus.items[i]);
		struct node *node = id < IDSET_NODE_LIMIT ? topology_node(topology, (int)id) : NULL;

		if (node && !node->has_cpus)
			conclude(node, NODE_GPU, "the NVIDIA driver lists it for the GPU at %s",
			         text_last_part(gpus.items[i]));
	}
}

/* The first dax device on a node, unless the node has CPUs and most of it is other memory. */
static const struct dax_device *dax_behind(const struct topology *topology, const struct node *node)
{
	const struct dax_device *first = NULL;
	double bytes = 0;

	for (size_t i = 0; i < topology->cxl.dax_count; i++) {
		const struct dax_device *dax = &topology->cxl.daxes[i];

		if (dax->node == node->id && dax->is_ram) {
			first = first ?: dax;
			bytes += (double)dax->bytes;
		}
	}
	return !node->has_cpus || (node->bytes && bytes >= 0.9 * (double)node->bytes) ? first
	                                                                              : NULL;
}

static void by_origin(const struct topology *topology, struct node *node)
{
	static const struct {
		const char *prefix;
		enum node_kind kind;
	} subtypes[] = { { "GPUMemory", NODE_GPU },
		         { "CXL", NODE_CXL },
		         { "NVM", NODE_NVM },
		         { "HBM", NODE_HBM },
		         { "MCDRAM", NODE_HBM } };
	const struct dax_device *dax = dax_behind(topology, node);

	if (dax && dax->origin == DAX_CXL)
		conclude(node, NODE_CXL, "added from %s, a CXL region", dax->name);
	else if (dax && dax->origin == DAX_NVDIMM)
		conclude(node, NODE_NVM, "added from %s, on the NVDIMM bus", dax->name);
	else if (!node->has_cpus && !dax && cxl_claims(&topology->cxl, node->id))
		conclude(node, NODE_CXL, "has the addresses that a CXL card's decoder maps");
	else if (node->has_cpus && !dax && (node->bytes || node->bytes_unknown))
		conclude(node, NODE_DRAM, "has CPUs, and its memory was not added from a device");
	/* Where the kernel names the device, hwloc's word is only a guess from the same facts. */
	for (size_t i = 0; i < ARRAY_SIZE(subtypes) && !node->kind && !dax; i++)
		if (text_after(node->subtype, subtypes[i].prefix))
			conclude(node, subtypes[i].kind, "hwloc calls it %s", node->subtype);
}

static void by_firmware(const struct topology *topology, struct node *node)
{
	const struct node *local = topology_reference(topology, node->socket);
	double ratio = node->bandwidth_bytes_per_s / local->bandwidth_bytes_per_s;

	if (ratio >= HBM_BANDWIDTH_RATIO && local->kind == NODE_DRAM &&
	    !(node->latency_ns > HBM_LATENCY_RATIO * local->latency_ns))
		conclude(node, NODE_HBM, "the firmware reports %s times the bandwidth of node %d",
		         units_number(ratio).text, local->id);
}

static bool is_unplaced(const struct cxl_device *device)
{
	return device->ram_bytes > 0 && !device->lacks_region && hwloc_bitmap_iszero(device->nodes);
}

/*
 * Where firmware maps the cards itself, no region leads from a node to them. They are matched only
 * if their sizes add up: a node loses a few percent to its own bookkeeping.
 */
static void by_capacity(struct topology *topology)
{
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	double card_bytes = 0, node_bytes = 0;

	for (size_t i = 0; i < topology->cxl.count; i++)
		if (is_unplaced(&topology->cxl.devices[i]))
			card_bytes += topology->cxl.devices[i].ram_bytes;
	for_each_node(node, topology) {
		if (!node->has_cpus && node->bytes && !cxl_claims(&topology->cxl, node->id) &&
		    (node->kind == NODE_UNKNOWN || node->kind == NODE_CXL)) {
			idset_add(nodes, node->id);
			node_bytes += (double)node->bytes;
		}
	}
	if (node_bytes > card_bytes || node_bytes < 0.9 * card_bytes)
		return;
	for_each_node(node, topology)
		if (idset_has(nodes, node->id) && !node->kind)
			conclude(node, NODE_CXL,
			         "inferred: the nodes without CPUs add up to the CXL devices' %s",
			         units_bytes(card_bytes).text);
	for (size_t i = 0; i < topology->cxl.count; i++)
		if (is_unplaced(&topology->cxl.devices[i]))
			hwloc_bitmap_copy(topology->cxl.devices[i].nodes, nodes);
}

static void explain_unknown(const struct topology *topology, struct node *node)
{
	const struct node *local = topology_reference(topology, node->socket);
	const struct dax_device *dax = dax_behind(topology, node);
	auto_free char *facts = NULL;

	if (node->cpus_unknown)
		text_append(&facts, ", ", "its CPU list is missing");
	else
		text_append(&facts, ", ", "%s", node->has_cpus ? "has CPUs" : "no CPUs");
	if (!node->bytes && !node->bytes_unknown)
		text_append(&facts, ", ", "no memory online");
	if (dax)
		text_append(&facts, ", ", "added from %s%s", dax->name,
		            dax->origin == DAX_SOFT_RESERVED ? ", which firmware set aside" : "");
	if (node->tier > local->tier)
		text_append(&facts, ", ", "in a lower tier than node %d", local->id);
	if (node->latency_ns > local->latency_ns)
		text_append(&facts, ", ", "slower according to the firmware");
	conclude(node, NODE_UNKNOWN, "%s; its kind cannot be determined", facts);
}

void topology_classify(const char *root, struct topology *topology)
{
	by_gpu_driver(root, topology);
	for_each_node(node, topology)
		if (!node->kind)
			by_origin(topology, node);
	/* Twice, as the sizes may add up only once HBM is set aside. */
	by_capacity(topology);
	for_each_node(node, topology)
		if (!node->kind)
			by_firmware(topology, node);
	by_capacity(topology);
	for_each_node(node, topology)
		if (!node->kind)
			explain_unknown(topology, node);
}
