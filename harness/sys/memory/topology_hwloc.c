/* What hwloc knows: of this machine, of a copy of its files, or from HWLOC_XMLFILE. */
#include "base/file.h"
#include "sys/kfile.h"
#include "sys/memory/topology.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu"

/* hwloc reads these by itself. Looking for them here puts them in a capture. */
static const char *const hwloc_inputs[] = {
	"/proc/cpuinfo",
	"/proc/meminfo",
	"/proc/hwloc-nofile-info",
	"/sys/devices/system/cpu/online",
	"/sys/devices/system/cpu/cpu[0-9]*/topology/*",
	"/sys/devices/system/cpu/cpu[0-9]*/cache/index3/*",
	"/sys/devices/system/node/online",
	"/sys/devices/system/node/node[0-9]*/cpumap",
	"/sys/devices/system/node/node[0-9]*/distance",
	"/sys/devices/system/node/node[0-9]*/access[01]/initiators/*",
};

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

const char *topology_foreign_variable(void)
{
	if (text_equal(getenv("HWLOC_THISSYSTEM") ?: "", "1"))
		return NULL;
	return is_set("HWLOC_XMLFILE")     ? "HWLOC_XMLFILE"
	       : is_set("HWLOC_SYNTHETIC") ? "HWLOC_SYNTHETIC"
	                                   : NULL;
}

static int socket_of(hwloc_topology_t hw, hwloc_const_cpuset_t cpus)
{
	hwloc_obj_t package =
		hwloc_get_next_obj_covering_cpuset_by_type(hw, cpus, HWLOC_OBJ_PACKAGE, NULL);

	if (!package || !hwloc_bitmap_isincluded(cpus, package->cpuset))
		return -1;
	return (int)package->logical_index;
}

/* As seen from the best-placed CPUs. */
static double firmware_figure(hwloc_topology_t hw, hwloc_memattr_id_t attribute, hwloc_obj_t node)
{
	struct hwloc_location initiator;
	hwloc_uint64_t value;

	if (hwloc_memattr_get_best_initiator(hw, attribute, node, 0, &initiator, &value) < 0 ||
	    !value)
		return NAN;
	return (double)value;
}

/* Our probes read. hwloc's plain figure averages reads and writes, but older XML has no other. */
static double read_figure(hwloc_topology_t hw, hwloc_memattr_id_t of_reads,
                          hwloc_memattr_id_t plain, hwloc_obj_t node)
{
	double figure = firmware_figure(hw, of_reads, node);

	return isnan(figure) ? firmware_figure(hw, plain, node) : figure;
}

static void add_cpus(struct topology *topology, hwloc_topology_t hw)
{
	auto_bitmap hwloc_bitmap_t allowed = idset_new();
	hwloc_obj_t pu = NULL;

	if (!hwloc_topology_is_thissystem(hw) || hwloc_get_cpubind(hw, allowed, 0) < 0)
		hwloc_bitmap_fill(allowed);
	while ((pu = hwloc_get_next_obj_by_type(hw, HWLOC_OBJ_PU, pu))) {
		bool in_core = pu->parent->type == HWLOC_OBJ_CORE;
		hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(hw, HWLOC_OBJ_L3CACHE, pu);
		const char *model = NULL;

		if (!hwloc_bitmap_isset(allowed, pu->os_index))
			continue;
		*APPEND(topology->cpus, topology->cpu_count) = (struct cpu){
			.id = (int)pu->os_index,
			.socket = socket_of(hw, pu->cpuset),
			.node = -1,
			.sibling = in_core ? (int)pu->sibling_rank : 0,
			.cache = cache ? (int)cache->logical_index : 0,
		};
		for (hwloc_obj_t above = pu; above && !model; above = above->parent)
			model = hwloc_obj_get_info_by_name(above, "CPUModel");
		if (model)
			snprintf(topology->cpu_model, sizeof(topology->cpu_model), "%s", model);
	}
}

static uint64_t socket_cache_bytes(hwloc_topology_t hw)
{
	int sockets = MAX(hwloc_get_nbobjs_by_type(hw, HWLOC_OBJ_PACKAGE), 1);
	uint64_t most = 0;

	for (int depth = 0; depth < hwloc_topology_get_depth(hw); depth++) {
		uint64_t bytes = 0;

		for (hwloc_obj_t each = NULL;
		     (each = hwloc_get_next_obj_by_depth(hw, depth, each));)
			bytes += hwloc_obj_type_is_dcache(each->type) ? each->attr->cache.size : 0;
		most = MAX(most, bytes);
	}
	return most / (uint64_t)sockets;
}

static bool is_plain(hwloc_obj_t node)
{
	return (!node->subtype || text_equal(node->subtype, "DRAM")) &&
	       !hwloc_bitmap_iszero(node->cpuset);
}

/* hwloc gives a node without CPUs those of its initiator. They belong to the nearest plain node. */
static bool owns_its_cpus(hwloc_topology_t hw, hwloc_obj_t node)
{
	hwloc_obj_t other = NULL;

	while ((other = hwloc_get_next_obj_by_type(hw, HWLOC_OBJ_NUMANODE, other)))
		if (is_plain(other) && hwloc_bitmap_isincluded(other->cpuset, node->cpuset) &&
		    (!hwloc_bitmap_isequal(other->cpuset, node->cpuset) ||
		     other->os_index < node->os_index))
			return false;
	return is_plain(node);
}

static void add_node(struct topology *topology, hwloc_topology_t hw, hwloc_obj_t object)
{
	struct node *node = APPEND(topology->nodes, topology->node_count);

	*node = (struct node){
		.id = (int)object->os_index,
		.tier = -1,
		.socket = socket_of(hw, object->cpuset),
		.has_cpus = owns_its_cpus(hw, object),
		.bytes = object->attr->numanode.local_memory,
		.latency_ns = read_figure(hw, HWLOC_MEMATTR_ID_READ_LATENCY,
		                          HWLOC_MEMATTR_ID_LATENCY, object),
		.bandwidth_bytes_per_s = read_figure(hw, HWLOC_MEMATTR_ID_READ_BANDWIDTH,
		                                     HWLOC_MEMATTR_ID_BANDWIDTH, object) *
		                         MIB,
		.forbidden =
			hwloc_topology_is_thissystem(hw) &&
			!idset_has(hwloc_topology_get_allowed_nodeset(hw), (int)object->os_index),
	};
	snprintf(node->subtype, sizeof(node->subtype), "%s", object->subtype ?: "");
	for (size_t i = 0; node->has_cpus && i < topology->cpu_count; i++)
		if (idset_has(object->cpuset, topology->cpus[i].id))
			topology->cpus[i].node = node->id;
}

/* Older versions leave out the unit, which is KiB. */
static double size_info(hwloc_obj_t object, const char *name)
{
	return (double)strtoull(hwloc_obj_get_info_by_name(object, name) ?: "0", NULL, 10) * KIB;
}

static void add_cxl_devices(struct topology *topology, hwloc_topology_t hw)
{
	hwloc_obj_t object = NULL;

	while ((object = hwloc_get_next_osdev(hw, object))) {
		const struct hwloc_pcidev_attr_s *pci = &object->parent->attr->pcidev;
		const char *serial = hwloc_obj_get_info_by_name(object, "SerialNumber");
		struct cxl_device *device;

		if (!object->name || !text_equal(object->subtype ?: "", "CXLMem"))
			continue;
		device = cxl_add_device(&topology->cxl, object->name);
		device->ram_bytes = size_info(object, "CXLRAMSize");
		device->pmem_bytes = size_info(object, "CXLPMEMSize");
		device->serial = serial ? xstrdup(serial) : NULL;
		if (object->parent->type == HWLOC_OBJ_PCI_DEVICE)
			device->pci_address = xasprintf("%04x:%02x:%02x.%x", pci->domain, pci->bus,
			                                pci->dev, pci->func);
	}
}

/* 0 if the file does not say. */
static long xml_major_version(const char *path)
{
	static const char tag[] = "<topology version=\"";
	auto_free char *text = NULL;
	struct error unreadable;

	if (file_read(path, 64 * MIB, &text, &unreadable) < 0 || !strstr(text, tag))
		return 0;
	return strtol(strstr(text, tag) + strlen(tag), NULL, 10);
}

/* Left to itself, hwloc falls back to this machine when it cannot read the one it was told of. */
static int load_described(const char *variable, hwloc_topology_t hw, struct error *err)
{
	const char *value = getenv(variable);
	int set = text_equal(variable, "HWLOC_XMLFILE") ? hwloc_topology_set_xml(hw, value)
	                                                : hwloc_topology_set_synthetic(hw, value);

	hwloc_topology_set_io_types_filter(hw, HWLOC_TYPE_FILTER_KEEP_ALL);
	if (set == 0 && hwloc_topology_load(hw) == 0)
		return 0;
	if (text_equal(variable, "HWLOC_XMLFILE") &&
	    xml_major_version(value) > HWLOC_VERSION_MAJOR) {
		(void)fail_input(err,
		                 "%s is in the format of hwloc %ld, but tierbench uses hwloc %d",
		                 value, xml_major_version(value), HWLOC_VERSION_MAJOR);
		return with_remedy(err, "export it with 'lstopo --export-xml-flags v2 FILE.xml'");
	}
	(void)fail_input(err, "%s=%s is not a topology that hwloc can read", variable, value);
	return with_remedy(err, "export one with lstopo, or unset the variable");
}

static int load_from_kernel(const char *root, hwloc_topology_t hw)
{
	int loaded;

	/* That back end runs on each CPU in turn to add what sysfs has already said. */
	hwloc_topology_set_components(hw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
	if (!*root)
		return hwloc_topology_load(hw);
	/* This one would give a copy the CPUs of the machine that reads it. */
	hwloc_topology_set_components(hw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "no_os");
	setenv("HWLOC_HIDE_ERRORS", "2", 0);
	setenv("HWLOC_FSROOT", root, 1);
	loaded = hwloc_topology_load(hw);
	unsetenv("HWLOC_FSROOT");
	return loaded;
}

/* hwloc needs these, and complains aloud of a copy without them. */
static bool describes_cpus(const char *root)
{
	auto_bitmap hwloc_bitmap_t cpus = idset_new();

	idset_add_numbered(cpus, root, CPU_FOLDER, 1 << 16);
	for_each_id(cpu, cpus)
		if (kfile_exists(root, CPU_FOLDER "%d/topology/core_cpus", cpu) ||
		    kfile_exists(root, CPU_FOLDER "%d/topology/thread_siblings", cpu))
			return true;
	return false;
}

int topology_ask_hwloc(const char *root, struct topology *topology, struct error *err)
{
	const char *variable = topology_foreign_variable();
	hwloc_obj_t object = NULL;
	hwloc_topology_t hw;
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(hwloc_inputs); i++)
		kfile_note(root, hwloc_inputs[i]);
	if (*root && !variable && !describes_cpus(root))
		return 0;
	if (hwloc_topology_init(&hw) < 0)
		return fail_errno(err, "cannot start hwloc");
	hwloc_topology_set_flags(hw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	result = variable ? load_described(variable, hw, err) : load_from_kernel(root, hw);
	if (result == 0) {
		add_cpus(topology, hw);
		topology->cache_bytes = socket_cache_bytes(hw);
		add_cxl_devices(topology, hw);
		/* Where it finds no node, hwloc makes one up, without a size. */
		while ((object = hwloc_get_next_obj_by_type(hw, HWLOC_OBJ_NUMANODE, object)))
			if (variable || object->attr->numanode.local_memory ||
			    kfile_exists(root, NODE_FOLDER "%u", object->os_index))
				add_node(topology, hw, object);
	}
	hwloc_topology_destroy(hw);
	return variable ? result : 0;
}
