/* CXL memory devices, and the dax devices through which memory of any kind is added to nodes. */
#pragma once

#include "sys/devices/pci.h"
#include "sys/idset.h"

#define CXL_BUS "/sys/bus/cxl/devices"

struct cxl_device {
	char *name;                            /* mem0, or the PCI address if no driver has it */
	char *pci_address, *serial, *firmware; /* or NULL */
	double ram_bytes, pmem_bytes;          /* or NAN */
	struct link negotiated, capable, slot;
	bool unbound;
	bool lacks_region;    /* its decoders are known to map none of its memory */
	hwloc_bitmap_t nodes; /* that its memory has been added to */
};

enum dax_origin {
	DAX_OTHER,
	DAX_CXL,
	DAX_NVDIMM,
	DAX_SOFT_RESERVED, /* firmware set it aside, without saying what it is */
};

struct dax_device {
	char *name;
	enum dax_origin origin;
	int node; /* or -1 */
	uint64_t bytes;
	bool is_ram; /* it is bound to kmem */
};

struct cxl_inventory {
	struct cxl_device *devices;
	size_t count;
	struct dax_device *daxes;
	size_t dax_count;
};

/* Adds to the inventory, which starts zeroed. */
void cxl_read(const char *root, struct cxl_inventory *inventory);
/* The device of that name, added with nothing known of it if it is new. */
struct cxl_device *cxl_add_device(struct cxl_inventory *inventory, const char *name);
/* Whether any device's memory is known to be in the node. */
bool cxl_claims(const struct cxl_inventory *inventory, int node);
void cxl_free(struct cxl_inventory *inventory);
