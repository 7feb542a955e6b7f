/* The machine's drives, and its swap with whatever lies behind it. */
#include "doctor/doctor.h"
#include "sys/devices/drive.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/memory/swap_areas.h"

/* "major minor name numbers...", with 11, 15 or 17 numbers by the kernel's age. */
static void add_diskstats(const char *root, json_t *counters)
{
	auto_free char *text = kfile_read(root, "/proc/diskstats") ?: xstrdup("");

	for_each_line(line, text) {
		char *rest = NULL,
		     *name = strtok_r(line + strspn(line, " \t0123456789"), " \t", &rest);
		struct block_counts counts = { 0 };
		json_t *doc;

		if (!name || !block_counts_add(&counts, rest))
			continue;
		doc = doc_object(doc_object(counters, "diskstats"), name);
		doc_set_count(doc, "sectors_read", counts.read_bytes / SECTOR_BYTES);
		doc_set_count(doc, "sectors_written", counts.write_bytes / SECTOR_BYTES);
		doc_set_count(doc, "read_bytes", counts.read_bytes);
		doc_set_count(doc, "write_bytes", counts.write_bytes);
	}
}

static enum medium medium_of(const char *root, const char *name)
{
	double rotates = kfile_number(root, "/sys/block/%s/queue/rotational", name);

	if (drive_is_memory(name))
		return text_after(name, "zram") ? MEDIUM_ZRAM : MEDIUM_RAM;
	if (text_after(name, "nvme"))
		return MEDIUM_NVME;
	/* A virtual disk says what it likes of rotation. */
	if (!text_after(name, "sd") || isnan(rotates))
		return MEDIUM_UNKNOWN;
	return rotates > 0 ? MEDIUM_DISK : MEDIUM_SSD;
}

static void add_drives(const char *root, const struct storage *storage,
                       struct diagnosed_drives *drives)
{
	for_each(drive, storage->drives, storage->count)
		*APPEND(drives->items, drives->count) =
			(struct diagnosed_drive){ xstrdup(drive->name), xstrdup(drive->model),
			                          xstrdup(drive->serial), xstrdup(drive->firmware),
			                          medium_of(root, drive->name) };
}

static void add_swap_area(const char *root, const struct swap_area *area,
                          struct diagnosis *diagnosis)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	struct diagnosed_swap *swap = APPEND(diagnosis->swap, diagnosis->swap_count);
	const char *device = area->is_file ? "" : text_last_part(area->path);
	bool in_memory = !area->is_file && drive_is_memory(device);
	struct error ignored;

	if (area->is_file)
		storage_of_folder(root, area->path, &storage, &ignored);
	else if (!in_memory)
		storage_of_node(root, area->path, &storage, &ignored);
	*swap = (struct diagnosed_swap){
		.path = xstrdup(area->path),
		.kind = medium_of(root, storage.count ? storage.drives[0].name : device),
		.bytes = area->bytes,
		.used_bytes = area->used_bytes,
		.priority = area->priority,
	};
	add_drives(root, &storage, &swap->drives);
	if (in_memory)
		notice_add(&diagnosis->problems,
		           "leave it on, and set tiers.ssd; tierbench then swaps to its own file "
		           "there, and marks a trial invalid if pages go to any other swap device",
		           "the swap on %s is memory, not an SSD", area->path);
}

static void add_zswap(const struct machine *machine, struct diagnosis *diagnosis)
{
	const struct knob *knob = knob_find("zswap_enabled");
	const char *reading = machine_knob(machine, knob);

	/* A running kernel without the knob has no zswap. A copy may only lack the file. */
	if (reading || !*machine->root)
		diagnosis->zswap = answer_of(knob_holds(knob, reading, "y"));
	if (diagnosis->zswap == ANSWER_YES)
		notice_add(&diagnosis->problems,
		           "add --set policy.zswap_enabled=no to the run, or --set "
		           "policy.zswap_enabled=yes to measure zswap on purpose",
		           "zswap is on: it keeps swapped pages in compressed memory instead of on "
		           "the SSD, which makes a trial invalid");
}

void doctor_add_storage(const struct doctor *doctor, struct diagnosis *diagnosis)
{
	const char *root = doctor->machine->root;
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };
	CLEANUP(storage_free) struct storage all = { 0 };
	struct error ignored;

	storage_of_machine(root, "", &all);
	add_drives(root, &all, &diagnosis->drives);
	add_diskstats(root, diagnosis->counters);
	diagnosis->swap_is_known = swap_areas_read(root, &areas, &ignored) >= 0;
	for_each(area, areas.items, areas.count)
		add_swap_area(root, area, diagnosis);
	add_zswap(doctor->machine, diagnosis);
}
