#include "sys/devices/cxl.h"

#include "sys/kfile.h"
#include "sys/memory/blocks.h"

#define CXL_MEMORY_CLASS "0x0502"

struct cxl_device *cxl_add_device(struct cxl_inventory *inventory, const char *name)
{
	struct cxl_device *device;

	for (size_t i = 0; i < inventory->count; i++)
		if (text_equal(inventory->devices[i].name, name))
			return &inventory->devices[i];
	device = APPEND(inventory->devices, inventory->count);
	*device = (struct cxl_device){ .name = xstrdup(name),
		                       .ram_bytes = NAN,
		                       .pmem_bytes = NAN,
		                       .negotiated = { NAN, NAN },
		                       .capable = { NAN, NAN },
		                       .slot = { NAN, NAN },
		                       .nodes = idset_new() };
	return device;
}

/* Sizes and addresses are in hex on this bus. */
static double read_real(const char *root, const char *folder, const char *name)
{
	auto_free char *text = kfile_read(root, "%s/%s", folder, name);
	char *end = text;
	double value = text ? strtod(text, &end) : NAN;

	return end != text && value >= 0 && value < 0x1p63 ? value : NAN;
}

static void read_pci(const char *root, const char *pci, struct cxl_device *device)
{
	if (!device->pci_address && strchr(text_last_part(pci), ':'))
		device->pci_address = xstrdup(text_last_part(pci));
	device->negotiated = pci_negotiated_link(root, pci);
	device->capable = pci_capable_link(root, pci);
	device->slot = pci_slot_link(root, pci);
}

static void read_memdev(const char *root, const char *folder, struct cxl_inventory *inventory)
{
	struct cxl_device *device = cxl_add_device(inventory, text_last_part(folder));
	auto_free char *parent = kfile_resolve(root, "%s/..", folder);

	device->serial = device->serial ?: kfile_read(root, "%s/serial", folder);
	device->firmware = kfile_read(root, "%s/firmware_version", folder);
	device->ram_bytes = read_real(root, folder, "ram/size");
	device->pmem_bytes = read_real(root, folder, "pmem/size");
	if (parent)
		read_pci(root, parent, device);
}

/* A card is on the PCI bus even where no CXL driver has taken it. */
static void read_unbound(const char *root, struct cxl_inventory *inventory)
{
	auto_words struct words cards = { 0 };

	kfile_glob(&cards, root, PCI_BUS "/*");
	for (size_t i = 0; i < cards.count; i++) {
		auto_free char *class = kfile_read(root, "%s/class", cards.items[i]);
		const char *address = text_last_part(cards.items[i]);
		bool skip = !class || !text_after(class, CXL_MEMORY_CLASS);
		struct cxl_device *device;

		for (size_t d = 0; d < inventory->count; d++)
			skip |= text_equal(inventory->devices[d].pci_address ?: "", address);
		if (skip)
			continue;
		device = cxl_add_device(inventory, address);
		device->unbound = true;
		read_pci(root, cards.items[i], device);
	}
}

/* Each target of a region names a decoder, which lies in an endpoint, whose uport is the device. */
static void add_region_node(const char *root, const char *region, int node,
                            struct cxl_inventory *inventory)
{
	auto_words struct words targets = { 0 };

	kfile_glob(&targets, root, "%s/target[0-9]*", region);
	for (size_t i = 0; i < targets.count; i++) {
		auto_free char *decoder = kfile_read(root, "%s", targets.items[i]);
		auto_free char *memdev =
			decoder ? kfile_resolve(root, CXL_BUS "/%s/../uport", decoder) : NULL;

		if (memdev)
			idset_add(cxl_add_device(inventory, text_last_part(memdev))->nodes, node);
	}
}

static void read_dax(const char *root, const char *link, struct cxl_inventory *inventory)
{
	struct dax_device *dax = APPEND(inventory->daxes, inventory->dax_count);
	auto_free char *folder = kfile_resolve(root, "%s", link);
	auto_free char *region = xasprintf("%s/../..", folder ?: link);
	double node = kfile_number(root, "%s/target_node", link),
	       bytes = read_real(root, link, "size");
	const char *path = folder ?: "";

	*dax = (struct dax_device){
		.name = xstrdup(text_last_part(link)),
		.origin = strstr(path, "/ndbus")        ? DAX_NVDIMM
		          : strstr(path, "/dax_region") ? DAX_CXL
		          : strstr(path, "/hmem")       ? DAX_SOFT_RESERVED
		                                        : DAX_OTHER,
		.node = node < IDSET_NODE_LIMIT ? (int)node : -1,
		.bytes = isnan(bytes) ? 0 : (uint64_t)bytes,
		/* Without the drivers' folders a copy cannot say, and the node has to. */
		.is_ram =
			kfile_exists(root, "/sys/bus/dax/drivers/kmem/%s", text_last_part(link)) ||
			!kfile_exists(root, "/sys/bus/dax/drivers"),
	};
	if (dax->origin == DAX_CXL && dax->is_ram && dax->node >= 0)
		add_region_node(root, region, dax->node, inventory);
}

/*
 * Memory that firmware has mapped and called ordinary RAM has no dax device, but a decoder has its
 * addresses. Only root can read them. The edges of a range may not fill a block, so its middle is
 * asked. Some hosts give a card addresses of its own, from 0, which only a region can translate.
 */
static void add_decoder_node(const char *root, const char *decoder, struct cxl_device *device)
{
	auto_free char *name = kfile_read(root, "%s/region", decoder);
	auto_free char *region = xasprintf(CXL_BUS "/%s", name ?: "");
	double start = read_real(root, region, "resource");
	int node;

	if (isnan(start))
		start = read_real(root, decoder, "start");
	node = blocks_node_of_address(root, start + read_real(root, decoder, "size") / 2);
	if (start > 0 && node >= 0)
		idset_add(device->nodes, node);
}

static void read_endpoint(const char *root, const char *endpoint, struct cxl_inventory *inventory)
{
	auto_free char *memdev = kfile_resolve(root, "%s/uport", endpoint);
	auto_words struct words decoders = { 0 };
	struct cxl_device *device;

	if (!memdev)
		return;
	device = cxl_add_device(inventory, text_last_part(memdev));
	kfile_glob(&decoders, root, "%s/decoder[0-9]*", endpoint);
	device->lacks_region = decoders.count;
	for_each(decoder, decoders.items, decoders.count) {
		if (read_real(root, *decoder, "size") == 0)
			continue;
		device->lacks_region = false;
		add_decoder_node(root, *decoder, device);
	}
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct cxl_device *)a)->name,
	                  ((const struct cxl_device *)b)->name);
}

void cxl_read(const char *root, struct cxl_inventory *inventory)
{
	auto_words struct words memdevs = { 0 };
	auto_words struct words daxes = { 0 };
	auto_words struct words endpoints = { 0 };

	kfile_glob(&memdevs, root, CXL_BUS "/mem[0-9]*");
	for (size_t i = 0; i < memdevs.count; i++)
		read_memdev(root, memdevs.items[i], inventory);
	read_unbound(root, inventory);
	kfile_glob(&daxes, root, "/sys/bus/dax/devices/dax[0-9]*");
	for (size_t i = 0; i < daxes.count; i++)
		read_dax(root, daxes.items[i], inventory);
	kfile_glob(&endpoints, root, CXL_BUS "/endpoint[0-9]*");
	for_each(endpoint, endpoints.items, endpoints.count)
		read_endpoint(root, *endpoint, inventory);
	if (inventory->count)
		qsort(inventory->devices, inventory->count, sizeof(*inventory->devices), by_name);
}

bool cxl_claims(const struct cxl_inventory *inventory, int node)
{
	for (size_t i = 0; i < inventory->count; i++)
		if (idset_has(inventory->devices[i].nodes, node))
			return true;
	return false;
}

void cxl_free(struct cxl_inventory *inventory)
{
	for (size_t i = 0; i < inventory->count; i++) {
		struct cxl_device *device = &inventory->devices[i];

		free(device->name);
		free(device->pci_address);
		free(device->serial);
		free(device->firmware);
		hwloc_bitmap_free(device->nodes);
	}
	for (size_t i = 0; i < inventory->dax_count; i++)
		free(inventory->daxes[i].name);
	free(inventory->devices);
	free(inventory->daxes);
	*inventory = (struct cxl_inventory){ 0 };
}
