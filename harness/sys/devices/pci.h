/* What sysfs says of a PCI device. `folder` is the device's own there, or a link to that. */
#pragma once

#include "base/doc.h"

#define PCI_BUS "/sys/bus/pci/devices"

/* A PCIe link. What is not known is NAN. */
struct link {
	double gt_per_s, lanes;
};

/* The best that a link between two ends can do, as far as they say. */
static inline struct link link_lesser(struct link a, struct link b)
{
	return (struct link){ fmin(a.gt_per_s, b.gt_per_s), fmin(a.lanes, b.lanes) };
}

struct link pci_negotiated_link(const char *root, const char *folder);
struct link pci_capable_link(const char *root, const char *folder);
/* What the port above it, which is the other end of its link, is capable of. */
struct link pci_slot_link(const char *root, const char *folder);

/* Cuts a folder, which must not be a link, down to that of the port above, if there is one. */
bool pci_go_up(char *folder);

/*
 * Whether the kernel's driver for Advanced Error Reporting (AER) hears of its errors. Where
 * firmware keeps them to itself, the device's counters are there all the same, and stay at 0.
 */
bool pci_kernel_handles_errors(const char *root, const char *folder);

/*
 * CXL's protocol errors travel as AER's "internal" ones, which most kernels leave masked. The
 * device then tells nobody, but still sets a bit for each of the two kinds. Here each is 0, 1 or
 * NAN.
 */
struct pci_internal_errors {
	bool are_reported;
	double corrected, uncorrectable;
};

/* It takes root. */
struct pci_internal_errors pci_read_internal_errors(const char *root, const char *folder);

/* How many handlers that bear the device's address the kernel has on its interrupts. */
size_t pci_count_own_handlers(const char *root, const char *folder);
