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

static const char *kind_of_drive(const char *root, const char *name)
{
	double rotates = kfile_number(root, "/sys/block/%s/queue/rotational", name);

	if (drive_is_memory(name))
		return text_after(name, "zram") ? "zram" : "ram";
	if (text_after(name, "nvme"))
		return "nvme";
	/* A virtual disk says what it likes of rotation. */
	if (!text_after(name, "sd") || isnan(rotates))
		return "unknown";
	return rotates > 0 ? "disk" : "ssd";
}

static void add_drives(const char *root, const struct storage *storage, json_t *parent)
{
	doc_array(parent, "drives");
	for (size_t i = 0; i < storage->count; i++) {
		json_t *doc = doc_append_object(parent, "drives");

		drive_to_json(doc, &storage->drives[i]);
		doc_set_text(doc, "kind", "%s", kind_of_drive(root, storage->drives[i].name));
	}
}

static void add_swap_area(const char *root, const struct swap_area *area, json_t *findings)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	json_t *doc = doc_append_object(findings, "swap");
	bool in_memory = !area->is_file && drive_is_memory(text_last_part(area->path));
	struct error ignored;

	if (area->is_file)
		storage_of_folder(root, area->path, &storage, &ignored);
	else if (!in_memory)
		storage_of_node(root, area->path, &storage, &ignored);
	doc_set_text(doc, "path", "%s", area->path);
	doc_set_text(doc, "kind", "%s",
	             kind_of_drive(root, storage.count   ? storage.drives[0].name
	                                 : area->is_file ? ""
	                                                 : text_last_part(area->path)));
	doc_set_count(doc, "bytes", area->bytes);
	doc_set_count(doc, "used_bytes", area->used_bytes);
	doc_set_number(doc, "priority", area->priority);
	add_drives(root, &storage, doc);
	if (in_memory)
		doctor_problem(findings,
		               "leave it on, and set tiers.ssd: a run swaps to a file of its own, "
		               "and a cell that spills from that is invalid",
		               "the swap on %s is memory, not an SSD", area->path);
}

void doctor_add_storage(const struct doctor *doctor, json_t *findings)
{
	const char *root = doctor->machine->root,
		   *zswap = json_string_value(doc_get(doctor->machine->knobs, "zswap_enabled"));
	bool zswap_on = knob_holds(knob_find("zswap_enabled"), zswap, "y");
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };
	CLEANUP(storage_free) struct storage all = { 0 };
	struct error ignored;

	storage_of_machine(root, "", &all);
	add_drives(root, &all, findings);
	add_diskstats(root, doc_object(findings, "counters"));
	json_object_set_new(findings, "swap",
	                    swap_areas_read(root, &areas, &ignored) < 0 ? json_null()
	                                                                : json_array());
	for (size_t i = 0; i < areas.count; i++)
		add_swap_area(root, &areas.items[i], findings);
	json_object_set_new(findings, "zswap",
	                    zswap || !*root ? json_boolean(zswap_on) : json_null());
	if (zswap_on)
		doctor_problem(findings,
		               "add --set policy.zswap_enabled=no to a run; or =yes, to measure it",
		               "zswap is on: it is compressed memory, not an SSD, and a cell that "
		               "it takes pages from is invalid");
}
