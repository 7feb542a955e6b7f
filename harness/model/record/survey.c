#include "model/record/survey.h"

#include <sys/utsname.h>

#include "sys/kfile.h"
#include "sys/memory/blocks.h"

struct node_ids node_ids_of(hwloc_const_bitmap_t set)
{
	struct node_ids ids = { 0 };

	for_each_id(id, set)
		*APPEND(ids.items, ids.count) = id;
	return ids;
}

struct tier_drive tier_drive_of(const struct drive *drive)
{
	return (struct tier_drive){ xstrdup(drive->name), xstrdup(drive->model),
		                    xstrdup(drive->serial), xstrdup(drive->firmware) };
}

static struct platform_node node_of(const struct node *node)
{
	return (struct platform_node){
		.id = node->id,
		.kind = node->kind,
		.evidence = xstrdup(node->evidence),
		.tier = node->tier < 0 ? NAN : (double)node->tier,
		.socket = node->socket < 0 ? NAN : (double)node->socket,
		.has_cpus = node->cpus_unknown ? ANSWER_UNKNOWN : answer_of(node->has_cpus),
		.bytes = node->bytes_unknown ? NAN : (double)node->bytes,
		.firmware_latency_ns = node->latency_ns,
		.firmware_bandwidth_bytes_per_s = node->bandwidth_bytes_per_s,
	};
}

static struct platform_card card_of(const struct cxl_device *device)
{
	return (struct platform_card){
		.name = text_copy(device->name),
		.pci_address = text_copy(device->pci_address),
		.serial = text_copy(device->serial),
		.firmware = text_copy(device->firmware),
		.ram_bytes = device->ram_bytes,
		.pmem_bytes = device->pmem_bytes,
		.negotiated_link = device->negotiated,
		.capable_link = device->capable,
		.slot_link = device->slot,
		.nodes = node_ids_of(device->nodes),
	};
}

/* A copy made by hwloc-gather-topology has these in a file of its own, each after a label. */
static char *kernel_fact(const char *root, const char *name, const char *label)
{
	char *fact = kfile_read(root, "/proc/sys/kernel/%s", name);
	auto_free char *text = !fact && *root ? kfile_read(root, "/proc/hwloc-nofile-info") : NULL;
	const char *line = text ? strstr(text, label) : NULL;

	if (!line)
		return fact;
	line += strlen(label);
	return must(strndup(line, strcspn(line, "\n")));
}

static char *architecture_of(const char *root)
{
	struct utsname system;

	return !*root && uname(&system) == 0 ? xstrdup(system.machine)
	                                     : kernel_fact(root, "arch", "Architecture: ");
}

struct platform platform_of_machine(const struct machine *machine)
{
	const struct topology *topology = &machine->topology;
	const char *root = machine->root;
	struct platform platform = {
		.hostname = kernel_fact(root, "hostname", "HostName: "),
		.kernel = kernel_fact(root, "osrelease", "OSRelease: "),
		.kernel_build = kernel_fact(root, "version", "OSVersion: "),
		.kernel_cmdline = kfile_read(root, "/proc/cmdline"),
		.boot_id = kfile_read(root, "/proc/sys/kernel/random/boot_id"),
		.architecture = architecture_of(root),
		.cpu_model = xstrdup(topology->cpu_model),
		.emulated = machine->emulated,
		.cpus = (double)topology->cpu_count,
		.page_bytes = (double)topology->page_bytes,
		.memory_block_bytes = blocks_size_bytes(root),
		.lists_cards = true,
		.knobs = json_incref(machine->knobs),
	};

	for_each_node(node, topology)
		*APPEND(platform.nodes, platform.node_count) = node_of(node);
	for_each(device, topology->cxl.devices, topology->cxl.count)
		*APPEND(platform.cards, platform.card_count) = card_of(device);
	return platform;
}
