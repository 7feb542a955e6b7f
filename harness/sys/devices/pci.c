#include "sys/devices/pci.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/pci_regs.h>

#include "sys/kfile.h"

#define LANES_MAX 32

/* A link that is down, or hidden, has a speed of "Unknown" and a width of 0 or 255. */
static struct link link_of(double gt_per_s, double lanes)
{
	return (struct link){ gt_per_s > 0 ? gt_per_s : NAN,
		              lanes >= 1 && lanes <= LANES_MAX ? lanes : NAN };
}

/* The Link Status and Link Capabilities registers begin alike: a code for the speed, and lanes. */
static struct link link_of_register(const char *text)
{
	static const double speeds[] = { 0, 2.5, 5, 8, 16, 32, 64, 128 };
	unsigned long value = strtoul(text, NULL, 0), code = value & PCI_EXP_LNKSTA_CLS;

	return link_of(code < ARRAY_SIZE(speeds) ? speeds[code] : 0,
	               (double)((value & PCI_EXP_LNKSTA_NLW) >> PCI_EXP_LNKSTA_NLW_SHIFT));
}

/* A CXL 1.1 device poses as part of the root complex, and has its link in files of its own. */
static struct link read_link(const char *root, const char *folder, const char *prefix,
                             const char *cxl_1_1_file)
{
	auto_free char *value = kfile_read(root, "%s/%s", folder, cxl_1_1_file);
	auto_free char *speed = kfile_read(root, "%s/%s_link_speed", folder, prefix);

	if (value)
		return link_of_register(value);
	return link_of(strtod(speed ?: "", NULL),
	               kfile_number(root, "%s/%s_link_width", folder, prefix));
}

struct link pci_negotiated_link(const char *root, const char *folder)
{
	return read_link(root, folder, "current", "rcd_link_status");
}

struct link pci_capable_link(const char *root, const char *folder)
{
	return read_link(root, folder, "max", "rcd_link_cap");
}

struct link pci_slot_link(const char *root, const char *folder)
{
	auto_free char *port = xasprintf("%s/..", folder);

	return pci_capable_link(root, port);
}

bool pci_go_up(char *folder)
{
	char *slash = strrchr(folder, '/');

	if (slash)
		*slash = '\0';
	return slash && strchr(text_last_part(folder), ':') && strchr(text_last_part(folder), '.');
}

/*
 * The driver binds to a service of the root port, named like 0000:0c:00.0:pcie002. A device that
 * has no port above it reports to an event collector beside it, whose service is pcie602.
 */
bool pci_kernel_handles_errors(const char *root, const char *folder)
{
	auto_free char *above = kfile_resolve(root, "%s", folder);
	auto_words struct words drivers = { 0 };
	bool has_port = false;

	while (above && pci_go_up(above)) {
		kfile_glob(&drivers, root, "%s/*:pcie002/driver", above);
		has_port = true;
	}
	if (above && !has_port)
		kfile_glob(&drivers, root, "%s/*/*:pcie602/driver", above);
	return drivers.count;
}

/* Only root can read beyond a device's first 64 bytes. The rest then reads as 0. */
static uint32_t read_config(int fd, uint32_t offset)
{
	uint32_t value;

	return pread(fd, &value, sizeof(value), offset) == sizeof(value) ? le32toh(value) : 0;
}

/* Where its AER registers begin, or 0. The list of capabilities may loop on a broken device. */
static uint32_t find_aer(int config)
{
	uint32_t at = PCI_CFG_SPACE_SIZE;

	for (size_t left = PCI_CFG_SPACE_EXP_SIZE / sizeof(at); at && left; left--) {
		uint32_t header = read_config(config, at);

		if (PCI_EXT_CAP_ID(header) == PCI_EXT_CAP_ID_ERR)
			return at;
		at = PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

struct pci_internal_errors pci_read_internal_errors(const char *root, const char *folder)
{
	auto_free char *path = xasprintf("%s%s/config", root, folder);
	auto_fd int config = open(path, O_RDONLY | O_CLOEXEC);
	uint32_t aer = find_aer(config);

	if (!aer)
		return (struct pci_internal_errors){ false, NAN, NAN };
	return (struct pci_internal_errors){
		!(read_config(config, aer + PCI_ERR_UNCOR_MASK) & PCI_ERR_UNC_INTN) &&
			!(read_config(config, aer + PCI_ERR_COR_MASK) & PCI_ERR_COR_INTERNAL),
		(read_config(config, aer + PCI_ERR_COR_STATUS) & PCI_ERR_COR_INTERNAL) != 0,
		(read_config(config, aer + PCI_ERR_UNCOR_STATUS) & PCI_ERR_UNC_INTN) != 0,
	};
}

size_t pci_count_own_handlers(const char *root, const char *folder)
{
	auto_words struct words interrupts = { 0 };
	auto_words struct words handlers = { 0 };
	size_t count = 0;

	kfile_glob(&interrupts, root, "%s/msi_irqs/*", folder);
	for_each(interrupt, interrupts.items, interrupts.count) {
		auto_free char *names =
			kfile_read(root, "/sys/kernel/irq/%s/actions", text_last_part(*interrupt));

		words_split(&handlers, names ?: "", ',');
	}
	for_each(name, handlers.items, handlers.count)
		count += text_equal(*name, text_last_part(folder));
	return count;
}
