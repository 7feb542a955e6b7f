/* Error counters and links, as they stand. Reading them clears nothing. */
#include "model/record/survey.h"
#include "sys/devices/cxl.h"
#include "sys/devices/nvme_logs.h"
#include "sys/kfile.h"
#include "sys/memory/topology.h"

struct counter {
	enum health_kind kind;
	const char *what, *absence;
	bool is_corrected, is_state, is_width, may_miss_errors;
	const char *place; /* where it is counted, if not in its subject */
	double best;       /* of a link that is not the card's own */
	const char *watched_by, *link_folder;
};

static void add(struct health_reading *reading, const char *subject, const struct counter *counter,
                double value)
{
	*APPEND(reading->counters, reading->count) = (struct health_counter){
		.name = doc_clean_text(
			xasprintf("%s of %s", counter->what, counter->place ?: subject)),
		.subject = xstrdup(subject),
		.kind = counter->kind,
		.value = value,
		.why = isnan(value) ? xstrdup(counter->absence) : NULL,
		.watched_by = isnan(value) ? NULL : text_copy(counter->watched_by),
		.link_folder = text_copy(counter->link_folder),
		.is_corrected = counter->is_corrected,
		.is_state = counter->is_state,
		.is_width = counter->is_width,
		.may_miss_errors = counter->may_miss_errors,
		.has_best = counter->best != 0,
		.best = counter->best,
	};
}

/* The way from a card or a drive up to the root complex. */
struct path {
	const char *root, *subject;
	const char *folder; /* of the device itself */
	bool is_card;
};

static void add_aer(const struct path *path, const char *place, const char *folder,
                    struct health_reading *reading)
{
	static const char *const files[][3] = {
		{ "aer_dev_correctable", "TOTAL_ERR_COR ", "Corrected PCIe errors" },
		{ "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL ", "Non-fatal PCIe errors" },
		{ "aer_dev_fatal", "TOTAL_ERR_FATAL ", "Fatal PCIe errors" },
	};
	bool is_handled = pci_kernel_handles_errors(path->root, path->folder);
	struct counter counter = {
		HEALTH_AER,
		.absence = "the firmware does not pass its PCIe errors to the kernel; give the "
			   "kernel control of AER (Advanced Error Reporting) in the firmware's "
			   "setup, or boot with pcie_ports=native",
		.place = place,
		.watched_by = "the kernel's AER driver",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		double count = kfile_field(path->root, files[i][1], "%s/%s", folder, files[i][0]);

		/* Firmware that handles errors may pass some on, but a 0 then proves nothing. */
		if (!is_handled && count == 0)
			count = NAN;
		counter.what = files[i][2];
		counter.is_corrected = i == 0;
		if (path->is_card || !isnan(count))
			add(reading, path->subject, &counter, count);
	}
}

/*
 * Where the card does report them, they are among the counts above. It also has a mask of its own,
 * which only the kernel can read, and which Linux 7 leaves as firmware set it.
 */
static void add_masked_errors(const struct path *path, struct health_reading *reading)
{
	const struct pci_internal_errors errors =
		pci_read_internal_errors(path->root, path->folder);
	struct counter counter = {
		HEALTH_AER,
		"Corrected CXL protocol errors",
		"the card's AER registers cannot be read; run as root",
		.is_corrected = true,
		.may_miss_errors = true,
		.watched_by = "its AER status bits, which show whether there was a CXL protocol "
			      "error but not how many",
	};

	if (errors.are_reported)
		return;
	add(reading, path->subject, &counter, errors.corrected);
	counter.what = "Uncorrectable CXL protocol errors";
	counter.is_corrected = false;
	add(reading, path->subject, &counter, errors.uncorrectable);
}

static void add_link(const struct path *path, const char *place, const char *folder,
                     struct link best, struct health_reading *reading)
{
	const struct link now = pci_negotiated_link(path->root, folder);
	struct counter counter = {
		HEALTH_LINK,
		"Link speed (GT/s)",
		"the platform does not show its link; a CXL 1.1 card needs Linux 6.13 or later",
		.is_state = true,
		.place = place,
		.best = best.gt_per_s,
		.watched_by = "the link status that sysfs shows, every second",
		.link_folder = folder,
	};

	add(reading, path->subject, &counter, now.gt_per_s);
	counter.what = "Link width";
	counter.is_width = true;
	counter.best = best.lanes;
	add(reading, path->subject, &counter, now.lanes);
}

/*
 * Each end of a link counts the errors in what it receives, so every port up to the root is read.
 * Every second one is a switch's upstream port, whose link is as good as its worse end allows.
 */
static void add_path(const struct path *path, struct health_reading *reading)
{
	auto_free char *folder = kfile_resolve(path->root, "%s", path->folder);

	add_aer(path, NULL, path->folder, reading);
	for (int hops = 1; folder && pci_go_up(folder); hops++) {
		auto_free char *place =
			xasprintf("port %s above %s", text_last_part(folder), path->subject);

		add_aer(path, place, folder, reading);
		if (path->is_card && hops % 2 == 0)
			add_link(path, place, folder,
			         link_lesser(pci_capable_link(path->root, folder),
			                     pci_slot_link(path->root, folder)),
			         reading);
	}
}

static void add_cards(const char *root, struct health_reading *reading)
{
	CLEANUP(cxl_free) struct cxl_inventory cxl = { 0 };

	cxl_read(root, &cxl);
	for_each(card, cxl.devices, cxl.count) {
		auto_free char *folder = xasprintf(PCI_BUS "/%s", card->pci_address ?: "unknown");
		const struct path path = { root, card->name, folder, true };

		add_link(&path, NULL, folder, (struct link){ 0 }, reading);
		add_path(&path, reading);
		add_masked_errors(&path, reading);
	}
}

static void add_edac(const char *root, const char *pattern, const char *what, bool is_corrected,
                     struct health_reading *reading)
{
	auto_words struct words files = { 0 };
	double sum = 0;

	kfile_glob(&files, root, "/sys/devices/system/edac/mc/mc[0-9]*/%s", pattern);
	for (size_t i = 0; i < files.count; i++)
		sum += kfile_number(root, "%s", files.items[i]);
	add(reading, "the memory controllers",
	    &(struct counter){ HEALTH_EDAC, what,
	                       "no EDAC (memory error reporting) driver is loaded; load your "
	                       "platform's driver, or ghes_edac",
	                       is_corrected,
	                       .watched_by =
	                               "EDAC, which covers the host's own DRAM but not a card's" },
	    files.count ? sum : NAN);
}

/*
 * From Linux 6.3 each node counts the pages that it has lost to poison. HardwareCorrupted also has
 * those that were retired as a precaution, with their data intact, so the rest of it is these.
 */
static void add_poison(const char *root, struct health_reading *reading)
{
	struct counter pages = { HEALTH_POISON, "Poisoned pages",
		                 "this kernel was built without CONFIG_MEMORY_FAILURE",
		                 .watched_by =
		                         "the kernel's count of the pages that it has retired" };
	double retired = kfile_field(root, "HardwareCorrupted:", "/proc/meminfo") * KIB /
	                 (double)page_size();
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	double poisoned = NAN;

	idset_add_numbered(nodes, root, NODE_FOLDER, IDSET_NODE_LIMIT);
	for_each_id(node, nodes) {
		auto_free char *subject = xasprintf("node %d", node);
		double count = kfile_number(root, NODE_FOLDER "%d/memory_failure/total", node);

		if (isnan(count))
			continue;
		add(reading, subject, &pages, count);
		poisoned = fmax(poisoned, 0) + count;
	}
	add(reading, "the machine", &pages, isnan(poisoned) ? retired : poisoned);
	pages.what = "Soft-offlined pages";
	pages.is_corrected = true;
	if (!isnan(retired - poisoned))
		add(reading, "the machine", &pages, fmax(retired - poisoned, 0));
}

static void add_drive(const char *root, const struct drive *drive, struct health_reading *reading)
{
	const char *watched_by = "the drive's SMART log";
	struct nvme_drive nvme = { .fd = -1 };
	struct nvme_wear wear = { 0 };
	auto_free char *why = NULL;
	struct error err;

	if (nvme_drive_open(&nvme, root, drive->name, &err) < 0 ||
	    nvme_drive_read_smart(&nvme, &wear, &err) < 0)
		why = error_line(&err);
	close_fd(&nvme.fd);
	add(reading, drive->name,
	    &(struct counter){ HEALTH_SMART, "Media errors", why, .watched_by = watched_by },
	    why ? NAN : wear.media_errors);
	add(reading, drive->name,
	    &(struct counter){ HEALTH_SMART, "Critical warnings", why, .is_state = true,
	                       .watched_by = watched_by },
	    why ? NAN : (double)wear.critical_warning);
	/* Under multipath the drive's own device is a subsystem; its paths have the controllers. */
	for_each(account, drive->accounts.items, drive->accounts.count) {
		auto_free char *folder = xasprintf("%s/device/device", *account);

		add_path(&(struct path){ root,
		                         drive->accounts.count > 1 ? text_last_part(*account)
		                                                   : drive->name,
		                         folder },
		         reading);
	}
}

void survey_health(const char *root, const struct storage *storage, struct health_reading *reading)
{
	add_cards(root, reading);
	add_edac(root, "ce_count", "Corrected errors", true, reading);
	add_edac(root, "ue_count", "Uncorrected errors", false, reading);
	add_poison(root, reading);
	for (size_t i = 0; storage && i < storage->count; i++)
		add_drive(root, &storage->drives[i], reading);
}
