/* hwloc's view, corrected and completed from the kernel's own files. */
#include "sys/memory/topology.h"

#include "sys/kfile.h"
#include "sys/memory/pages.h"

#define TIER_PREFIX "/sys/devices/virtual/memory_tiering/memory_tier"
#define DEFAULT_GAP_SHARE 0.002 /* two steps of the kernel's default watermark_scale_factor */
#define NODE_BYTES_MAX 0x1p53

static bool read_cpus(const char *root, int node, hwloc_bitmap_t cpus)
{
	auto_free char *list = kfile_read(root, NODE_FOLDER "%d/cpulist", node);
	auto_free char *map = list ? NULL : kfile_read(root, NODE_FOLDER "%d/cpumap", node);

	return list ? idset_parse(cpus, list) : map && idset_parse_mask(cpus, map);
}

static void assign_cpus(const char *root, struct topology *topology, struct node *node,
                        bool add_missing)
{
	auto_bitmap hwloc_bitmap_t cpus = idset_new();

	if (!read_cpus(root, node->id, cpus))
		return;
	node->cpus_unknown = false;
	node->has_cpus = !hwloc_bitmap_iszero(cpus);
	for (size_t i = 0; i < topology->cpu_count; i++) {
		if (idset_has(cpus, topology->cpus[i].id)) {
			topology->cpus[i].node = node->id;
			hwloc_bitmap_clr(cpus, (unsigned int)topology->cpus[i].id);
		}
	}
	if (!add_missing || !node->has_cpus)
		return;
	/* Without hwloc nothing is known of cores, and each node has to stand for a socket. */
	node->socket = topology->cpu_count ? topology->cpus[topology->cpu_count - 1].socket + 1 : 0;
	for_each_id(id, cpus)
		*APPEND(topology->cpus, topology->cpu_count) =
			(struct cpu){ id, node->socket, node->id };
}

/* Class 1 is as seen from CPUs; class 0 may be from an accelerator. Firmware leaves 0 unsaid. */
static double firmware_figure(const char *root, int node, const char *name)
{
	for (int access = 1; access >= 0; access--) {
		double value = kfile_number(root, NODE_FOLDER "%d/access%d/initiators/%s", node,
		                            access, name);

		if (value > 0)
			return value;
	}
	return NAN;
}

static void read_node(const char *root, struct topology *topology, int id, bool add_cpus)
{
	struct node *node = topology_node(topology, id);
	double kib = kfile_field(root, "MemTotal:", NODE_FOLDER "%d/meminfo", id);

	if (!node) {
		node = APPEND(topology->nodes, topology->node_count);
		*node = (struct node){ id, -1, -1, .latency_ns = NAN,
			               .bandwidth_bytes_per_s = NAN };
	}
	node->cpus_unknown = !node->has_cpus;
	assign_cpus(root, topology, node, add_cpus);
	node->bytes_unknown = !(kib * KIB < NODE_BYTES_MAX);
	node->bytes = node->bytes_unknown ? 0 : (uint64_t)kib * KIB;
	node->anonymous_bytes =
		fmax(kfile_field(root, "Active(anon):", NODE_FOLDER "%d/meminfo", id) +
	                     kfile_field(root, "Inactive(anon):", NODE_FOLDER "%d/meminfo", id),
	             0) *
		KIB;
	if (isnan(node->latency_ns))
		node->latency_ns = firmware_figure(root, id, "read_latency");
	if (isnan(node->bandwidth_bytes_per_s))
		node->bandwidth_bytes_per_s = firmware_figure(root, id, "read_bandwidth") * MIB;
}

/* A row of distances has a column for each node, so one of another length is of no use. */
static double distance(const char *root, const struct topology *topology, const struct node *from,
                       const struct node *to)
{
	auto_free char *row = kfile_read(root, NODE_FOLDER "%d/distance", from->id);
	auto_words struct words columns = { 0 };

	words_split(&columns, row ?: "", ' ');
	return row && columns.count == topology->node_count
	               ? strtod(columns.items[to - topology->nodes], NULL)
	               : NAN;
}

/* The one socket whose CPUs are nearest. The node's own row may be filler, so theirs come first. */
static void find_socket(const char *root, const struct topology *topology, struct node *node)
{
	double least = INFINITY;

	for_each_node(other, topology) {
		double how_far = other->has_cpus ? distance(root, topology, other, node) : NAN;

		if (other->has_cpus && isnan(how_far))
			how_far = distance(root, topology, node, other);
		if (!(how_far <= least))
			continue;
		node->socket =
			how_far < least || node->socket == other->socket ? other->socket : -1;
		least = how_far;
	}
}

/* With sub-NUMA clustering a socket has several. Of those equally near, firmware may name one. */
static int find_nearest_cpu_node(const char *root, const struct topology *topology,
                                 const struct node *node)
{
	double least = INFINITY;
	int nearest = -1;

	for_each_node(other, topology) {
		double how_far;

		if (!other->has_cpus || (node->socket >= 0 && other->socket != node->socket))
			continue;
		how_far = distance(root, topology, other, node);
		if (kfile_exists(root, NODE_FOLDER "%d/access1/initiators/node%d", node->id,
		                 other->id))
			how_far -= 0.5;
		if (how_far < least) {
			least = how_far;
			nearest = other->id;
		}
	}
	return nearest;
}

static int by_id(const void *a, const void *b)
{
	return ((const struct node *)a)->id - ((const struct node *)b)->id;
}

/* hwloc leaves out GPU memory, and gives up on a copy that lacks the CPUs' own files. */
static void read_nodes(const char *root, struct topology *topology)
{
	auto_bitmap hwloc_bitmap_t ids = idset_new();
	bool without_hwloc = !topology->cpu_count;

	idset_add_numbered(ids, root, NODE_FOLDER, IDSET_NODE_LIMIT);
	for_each_id(id, ids)
		read_node(root, topology, id, without_hwloc);
	if (topology->node_count)
		qsort(topology->nodes, topology->node_count, sizeof(*topology->nodes), by_id);
	for_each_node(node, topology)
		if (node->socket < 0 && !node->has_cpus)
			find_socket(root, topology, node);
	for_each_node(node, topology)
		node->nearest_cpu_node =
			node->has_cpus ? node->id : find_nearest_cpu_node(root, topology, node);
}

/* hwloc 2.9 does not rank tiers, and it is the kernel's ranking that decides demotion. */
static void read_tiers(const char *root, struct topology *topology)
{
	auto_bitmap hwloc_bitmap_t tiers = idset_new();

	idset_add_numbered(tiers, root, TIER_PREFIX, 1 << 20);
	for_each_id(tier, tiers) {
		auto_free char *list = kfile_read(root, TIER_PREFIX "%d/nodelist", tier);
		auto_bitmap hwloc_bitmap_t members = idset_new();

		idset_parse(members, list ?: "");
		for_each_node(node, topology)
			if (idset_has(members, node->id))
				node->tier = tier;
	}
}

/* A copy may be of a machine with larger pages: its nodes are given both in pages and in bytes. */
static uint64_t copied_page_bytes(const char *root, const struct topology *topology,
                                  const struct zoneinfo *info)
{
	double stated = kfile_field(root, "PageSize:", "/proc/hwloc-nofile-info"), pages = 0,
	       bytes = 0;

	for (size_t i = 0; i < info->count; i++)
		pages += (double)info->zones[i].managed;
	for_each_node(node, topology)
		bytes += (double)node->bytes;
	if (isnan(stated) && pages > 0)
		stated = bytes / pages;
	return stated > 32 * KIB ? 64 * KIB : stated > 8 * KIB ? 16 * KIB : 4 * KIB;
}

/* Where zoneinfo is hidden or was not copied, a node's whole size has to do. */
static void read_available(const char *root, struct topology *topology)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	struct error ignored;

	zoneinfo_read(root, &info, &ignored);
	info.page_bytes = topology->page_bytes =
		*root ? copied_page_bytes(root, topology, &info) : page_size();
	topology->huge_page_bytes = pages_huge_bytes(root, topology->page_bytes);
	for_each_node(node, topology) {
		node->available_bytes =
			MIN(node->bytes, zoneinfo_tier_bytes(&info, node->id, node->bytes));
		node->least_gap_bytes = zoneinfo_least_gap_bytes(&info, node->id);
		node->watermark_gap_bytes =
			info.count ? zoneinfo_gap_bytes(&info, node->id)
				   : (uint64_t)(DEFAULT_GAP_SHARE * (double)node->bytes);
	}
}

int topology_load(const char *root, struct topology *topology, struct error *err)
{
	*topology = (struct topology){ 0 };
	TRY(topology_ask_hwloc(root, topology, err));
	read_nodes(root, topology);
	read_tiers(root, topology);
	read_available(root, topology);
	cxl_read(root, &topology->cxl);
	topology_classify(root, topology);
	return 0;
}

void topology_free(struct topology *topology)
{
	free(topology->nodes);
	free(topology->cpus);
	cxl_free(&topology->cxl);
	*topology = (struct topology){ 0 };
}

struct node *topology_node(const struct topology *topology, int id)
{
	for_each_node(node, topology)
		if (node->id == id)
			return node;
	return NULL;
}

uint64_t topology_available_bytes(const struct topology *topology, hwloc_const_bitmap_t nodes)
{
	uint64_t bytes = 0;

	for_each_node(node, topology)
		if (idset_has(nodes, node->id))
			bytes += node->available_bytes;
	return bytes;
}

const struct node *topology_reference(const struct topology *topology, int socket)
{
	const struct node *found = topology->nodes;
	int best = 0;

	for_each_node(node, topology) {
		int merit = !node->has_cpus
		                    ? 0
		                    : 1 + (node->socket == socket) + 2 * (node->kind == NODE_DRAM);

		if (merit > best) {
			best = merit;
			found = node;
		}
	}
	return found;
}
