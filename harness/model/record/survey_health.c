/* Error counters and links, as they stand. Reading them clears nothing. */
#include "model/record/survey.h"
#include "sys/devices/cxl.h"
#include "sys/devices/nvme_logs.h"
#include "sys/kfile.h"
#include "sys/memory/topology.h"

#define PCI_BUS "/sys/bus/pci/devices"

struct counter {
	enum health_kind kind;
	const char *what, *absence;
	bool is_corrected, is_state, is_width;
	const char *place; /* where it is counted, if not in its subject */
	double best;       /* of a link that is not the card's own */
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
		.is_corrected = counter->is_corrected,
		.is_state = counter->is_state,
		.is_width = counter->is_width,
		.has_best = counter->best != 0,
		.best = counter->best,
	};
}

static void add_aer(const char *root, const char *subject, const char *place, const char *folder,
                    bool with_absent, struct health_reading *reading)
{
	static const char *const files[][3] = {
		{ "aer_dev_correctable", "TOTAL_ERR_COR ", "Corrected PCIe errors" },
		{ "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL ", "Non-fatal PCIe errors" },
		{ "aer_dev_fatal", "TOTAL_ERR_FATAL ", "Fatal PCIe errors" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		double count = kfile_field(root, files[i][1], "%s/%s", folder, files[i][0]);

		if (with_absent || !isnan(count))
			add(reading, subject,
			    &(struct counter){ HEALTH_AER, files[i][2],
			                       "the kernel has no AER counters for it; let it "
			                       "handle AER, in firmware or with pcie_ports=native",
			                       i == 0, .place = place },
			    count);
	}
}

static void add_link(const char *subject, const char *place, struct link now, struct link best,
                     struct health_reading *reading)
{
	static const char hidden[] = "the platform does not show its link";

	add(reading, subject,
	    &(struct counter){ HEALTH_LINK, "Link speed (GT/s)", hidden, .is_state = true,
	                       .place = place, .best = best.gt_per_s },
	    now.gt_per_s);
	add(reading, subject,
	    &(struct counter){ HEALTH_LINK, "Link width", hidden, .is_state = true,
	                       .is_width = true, .place = place, .best = best.lanes },
	    now.lanes);
}

/* Cuts a device's folder down to that of the port above it, if there is one. */
static bool go_up(char *folder)
{
	char *slash = strrchr(folder, '/');

	if (slash)
		*slash = '\0';
	return slash && strchr(text_last_part(folder), ':') && strchr(text_last_part(folder), '.');
}

/*
 * Each end of a link counts the errors in what it receives, so every port up to the root is read.
 * Every second one is a switch's upstream port, whose link is as good as its worse end allows.
 */
static void add_path(const char *root, const char *subject, const char *link, bool is_card,
                     struct health_reading *reading)
{
	auto_free char *folder = kfile_resolve(root, "%s", link);

	add_aer(root, subject, NULL, link, is_card, reading);
	for (int hops = 1; folder && go_up(folder); hops++) {
		auto_free char *place =
			xasprintf("port %s above %s", text_last_part(folder), subject);
		auto_free char *above = xasprintf("%s/..", folder);
		struct link own, other;

		add_aer(root, subject, place, folder, is_card, reading);
		if (!is_card || hops % 2)
			continue;
		own = cxl_read_link(root, folder, "max");
		other = cxl_read_link(root, above, "max");
		add_link(subject, place, cxl_read_link(root, folder, "current"),
		         (struct link){ fmin(own.gt_per_s, other.gt_per_s),
		                        fmin(own.lanes, other.lanes) },
		         reading);
	}
}

static void add_cards(const char *root, struct health_reading *reading)
{
	CLEANUP(cxl_free) struct cxl_inventory cxl = { 0 };

	cxl_read(root, &cxl);
	for (size_t i = 0; i < cxl.count; i++) {
		const struct cxl_device *card = &cxl.devices[i];
		auto_free char *folder = xasprintf(PCI_BUS "/%s", card->pci_address ?: "unknown");

		add_link(card->name, NULL, card->negotiated, (struct link){ 0 }, reading);
		add_path(root, card->name, folder, true, reading);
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
	                       "no EDAC driver is loaded; load the platform's, or ghes_edac",
	                       is_corrected },
	    files.count ? sum : NAN);
}

/* From Linux 6.3 each node counts its own. */
static void add_poison(const char *root, struct health_reading *reading)
{
	const struct counter pages = { HEALTH_POISON, "Poisoned pages",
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

static void add_drive(const char *root, const struct drive *drive, struct health_reading *reading)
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
	add(reading, drive->name, &(struct counter){ HEALTH_SMART, "Media errors", why },
	    why ? NAN : wear.media_errors);
	add(reading, drive->name,
	    &(struct counter){ HEALTH_SMART, "Critical warnings", why, .is_state = true },
	    why ? NAN : (double)wear.critical_warning);
	add_path(root, drive->name, folder, false, reading);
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
