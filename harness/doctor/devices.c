/* CXL devices whose memory cannot be used, or whose link is below its best. */
#include "doctor/doctor.h"

#define ONLINE_REMEDY "'daxctl reconfigure-device --mode=system-ram' adds it as a node"

/* Why a device's memory is no tier, or NULL if it is one. */
static const char *why_no_tier(const struct topology *topology, const struct cxl_device *device)
{
	const char *why = "no NUMA node of its own: its memory is not online";

	for_each_id(id, device->nodes) {
		const struct node *node = topology_node(topology, id);

		if (node && node->kind == NODE_DRAM)
			why = "no NUMA node of its own: its memory is mixed into DRAM's node";
		else if (node && (node->bytes || node->bytes_unknown))
			return NULL;
	}
	return why;
}

static void check_link(const struct cxl_device *device, struct notices *problems)
{
	const struct link *now = &device->negotiated,
			  best = link_lesser(device->capable, device->slot);

	if (now->gt_per_s < best.gt_per_s || now->lanes < best.lanes)
		notice_add(problems,
		           "check that the card is seated properly, and check the slot's settings "
		           "in the firmware",
		           "the link of %s is degraded: it negotiated %g GT/s x%g, but is capable "
		           "of %g GT/s x%g in its slot",
		           device->name, now->gt_per_s, now->lanes, best.gt_per_s, best.lanes);
}

static void explain_no_region(const struct cxl_device *device, struct notices *problems)
{
	auto_free char *remedy =
		xasprintf("create one with 'cxl create-region -t ram -d DECODER -m %s' (cxl 77 or "
	                  "later; 'cxl list -D -d root' shows the decoders), then bring it online "
	                  "with 'daxctl reconfigure-device --mode=system-ram DEVICE' ('daxctl "
	                  "list' shows the new device)",
	                  device->name);

	notice_add(problems, remedy,
	           "the CXL device %s is present, but has no region, so its memory is not in any "
	           "NUMA node",
	           device->name);
}

static bool has_unexplained_node(const struct topology *topology)
{
	for_each_node(node, topology)
		if (!node->has_cpus && node->bytes && !cxl_claims(&topology->cxl, node->id) &&
		    (node->kind == NODE_UNKNOWN || node->kind == NODE_CXL))
			return true;
	return false;
}

void doctor_add_devices(const struct doctor *doctor, struct notices *problems)
{
	const struct topology *topology = &doctor->machine->topology;
	auto_free char *idle = NULL;

	for_each(device, topology->cxl.devices, topology->cxl.count) {
		const char *why = why_no_tier(topology, device);

		if (device->unbound)
			notice_add(
				problems,
				"load the modules cxl_pci, cxl_acpi and cxl_mem, and check dmesg; "
				"if the device's memory is already a NUMA node, name that node "
				"with tiers.slow_nodes",
				"the CXL device at %s is present, but no CXL driver is bound to it",
				device->name);
		else if (device->lacks_region)
			explain_no_region(device, problems);
		else if (why && hwloc_bitmap_iszero(device->nodes) &&
		         has_unexplained_node(topology))
			notice_add(problems,
			           "if one of the nodes without CPUs is this device's memory, name "
			           "that node with tiers.slow_nodes",
			           "the CXL device %s is present, but no region connects it to a "
			           "NUMA node",
			           device->name);
		else if (why)
			notice_add(problems,
			           "'cxl create-region' maps it, and " ONLINE_REMEDY
			           "; the firmware must describe the device's address range (in "
			           "the ACPI table CFMWS or SRAT)",
			           "the CXL device %s is present, but has %s", device->name, why);
		check_link(device, problems);
	}
	for (size_t i = 0; i < topology->cxl.dax_count; i++)
		if (!topology->cxl.daxes[i].is_ram && topology->cxl.daxes[i].bytes)
			text_append(&idle, ", ", "%s", topology->cxl.daxes[i].name);
	if (idle)
		notice_add(problems, "if it is meant as memory, " ONLINE_REMEDY,
		           "the memory of %s is not in any NUMA node, so it cannot be a tier",
		           idle);
}
