#include "sys/health.h"

#include "sys/cxl.h"
#include "sys/kfile.h"
#include "sys/nvme_logs.h"
#include "sys/topology.h"

#define PCI_BUS "/sys/bus/pci/devices"

struct counter {
	const char *kind, *what, *absence;
	bool is_corrected, is_state;
};

static void add(json_t *reading, const char *subject, const struct counter *counter, double value)
{
	auto_json json_t *title = NULL;
	auto_free char *text = xasprintf("%s of %s", counter->what, subject);
	json_t *entry;

	title = doc_new_text(text);
	entry = doc_object(reading, json_string_value(title));
	doc_set_text(entry, "kind", "%s", counter->kind);
	doc_set_text(entry, "subject", "%s", subject);
	doc_set_number(entry, "value", value);
	if (isnan(value))
		doc_set_text(entry, "why", "%s", counter->absence);
	if (counter->is_corrected)
		doc_set_flag(entry, "is_corrected", true);
	if (counter->is_state)
		doc_set_flag(entry, "is_state", true);
}

/* Each end of a link counts the errors in what it receives, so the port above is read too. */
static void add_pci(const char *root, const char *subject, const char *folder, bool with_absent,
                    json_t *reading)
{
	static const char *const files[][3] = {
		{ "aer_dev_correctable", "TOTAL_ERR_COR ", "Corrected PCIe errors" },
		{ "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL ", "Non-fatal PCIe errors" },
		{ "aer_dev_fatal", "TOTAL_ERR_FATAL ", "Fatal PCIe errors" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		double own = kfile_field(root, files[i][1], "%s/%s", folder, files[i][0]);
		double port = kfile_field(root, files[i][1], "%s/../%s", folder, files[i][0]);

		if (with_absent || !isnan(own))
			add(reading, subject,
			    &(struct counter){ "aer", files[i][2],
			                       "the kernel has no AER counters for it; let it "
			                       "handle AER, in firmware or with pcie_ports=native",
			                       i == 0 },
			    own + (isnan(port) ? 0 : port));
	}
}

static void add_cards(const char *root, json_t *reading)
{
	static const char hidden[] = "the platform does not show its link";
	CLEANUP(cxl_free) struct cxl_inventory cxl = { 0 };

	cxl_read(root, &cxl);
	for (size_t i = 0; i < cxl.count; i++) {
		const struct cxl_device *card = &cxl.devices[i];
		auto_free char *folder = xasprintf(PCI_BUS "/%s", card->pci_address ?: "unknown");

		add_pci(root, card->name, folder, true, reading);
		add(reading, card->name,
		    &(struct counter){ "link", "Link speed (GT/s)", hidden, .is_state = true },
		    card->negotiated.gt_per_s);
		add(reading, card->name,
		    &(struct counter){ "link", "Link width", hidden, .is_state = true },
		    card->negotiated.lanes);
	}
}

static void add_edac(const char *root, const char *pattern, const char *what, bool is_corrected,
                     json_t *reading)
{
	auto_words struct words files = { 0 };
	double sum = 0;

	kfile_glob(&files, root, "/sys/devices/system/edac/mc/mc[0-9]*/%s", pattern);
	for (size_t i = 0; i < files.count; i++)
		sum += kfile_number(root, "%s", files.items[i]);
	add(reading, "the memory controllers",
	    &(struct counter){ "edac", what,
	                       "no EDAC driver is loaded; load the platform's, or ghes_edac",
	                       is_corrected },
	    files.count ? sum : NAN);
}

/* From Linux 6.3 each node counts its own. */
static void add_poison(const char *root, json_t *reading)
{
	const struct counter pages = { "poison", "Poisoned pages",
		                       "this kernel was built without CONFIG_MEMORY_FAILURE" };
	auto_bitmap hwloc_bitmap_t nodes = idset_new();

	add(reading, "the machine", &pages,
	    kfile_field(root, "HardwareCorrupted:", "/proc/meminfo") * KIB / (double)page_size());
	idset_add_numbered(nodes, root, NODE_FOLDER, IDSET_NODE_LIMIT);
	for_each_id(node, nodes) {
		auto_free char *subject = xasprintf("node %d", node);
		double count = kfile_number(root, NODE_FOLDER "%d/memory_failure/total", node);

		if (!isnan(count))
			add(reading, subject, &pages, count);
	}
}

static void add_drive(const char *root, const struct drive *drive, json_t *reading)
{
	auto_free char *folder = xasprintf("/sys/block/%s/device/device", drive->name);
	struct nvme_drive nvme = { .fd = -1 };
	struct nvme_wear wear = { 0 };
	auto_free char *why = NULL;
	struct error err;

	if (nvme_drive_open(&nvme, root, drive->name, &err) < 0 ||
	    nvme_drive_read_smart(&nvme, &wear, &err) < 0)
		why = error_line(&err);
	close_fd(&nvme.fd);
	add(reading, drive->name, &(struct counter){ "smart", "Media errors", why },
	    why ? NAN : wear.media_errors);
	add(reading, drive->name,
	    &(struct counter){ "smart", "Critical warnings", why, .is_state = true },
	    why ? NAN : (double)wear.critical_warning);
	add_pci(root, drive->name, folder, false, reading);
}

void health_read(const char *root, const struct storage *storage, json_t *reading)
{
	add_cards(root, reading);
	add_edac(root, "ce_count", "Corrected errors", true, reading);
	add_edac(root, "ue_count", "Uncorrected errors", false, reading);
	add_poison(root, reading);
	for (size_t i = 0; storage && i < storage->count; i++)
		add_drive(root, &storage->drives[i], reading);
}
