#include "sys/devices/drive.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/kfile.h"
#include "sys/mounts.h"

#define STACK_DEPTH_MAX 16

static char *attribute(const char *root, const char *disk, const char *name)
{
	char *text = kfile_read(root, "/sys/block/%s/device/%s", disk, name);

	/* virtio keeps a serial number with the disk, not with its device. */
	return text ?: kfile_read(root, "/sys/block/%s/%s", disk, name) ?: xstrdup("");
}

/*
 * Under native multipath, nvmeXnY is a head over hidden paths nvmeXcZnY. Some kernels account on
 * the paths alone and some on both, so the paths are what to count.
 */
static void find_accounts(const char *root, struct drive *drive)
{
	const char *numbers = text_after(drive->name, "nvme");
	const char *namespace = numbers ? strchr(numbers, 'n') : NULL;

	if (namespace)
		kfile_glob(&drive->accounts, root, "/sys/block/%.*sc[0-9]*%s",
		           (int)(namespace - drive->name), drive->name, namespace);
	if (!drive->accounts.count)
		words_add(&drive->accounts, "/sys/block/%s", drive->name);
}

static bool is_same_hardware(const struct drive *a, const struct drive *b)
{
	return *a->serial && text_equal(a->serial, b->serial) && text_equal(a->model, b->model);
}

static void add_drive(const char *root, const char *name, struct storage *storage)
{
	struct drive *drive;

	for (size_t i = 0; i < storage->count; i++)
		if (text_equal(storage->drives[i].name, name))
			return;
	drive = APPEND(storage->drives, storage->count);
	drive->name = xstrdup(name);
	drive->model = attribute(root, name, "model");
	drive->serial = attribute(root, name, "serial");
	drive->firmware = attribute(root, name, "firmware_rev");
	find_accounts(root, drive);
	for (const struct drive *other = storage->drives; other < drive; other++)
		if (is_same_hardware(drive, other))
			drive->shares_controller = true;
}

/* The sysfs folder of the whole disk, given a link to it or to one of its partitions. */
static char *whole_disk(const char *root, const char *link)
{
	return kfile_resolve(root, kfile_exists(root, "%s/partition", link) ? "%s/.." : "%s", link);
}

static int descend(const char *root, const char *link, int depth, struct storage *storage,
                   struct error *err)
{
	auto_free char *disk = whole_disk(root, link);
	auto_words struct words lower = { 0 };

	if (!disk || depth > STACK_DEPTH_MAX)
		return fail_host(err, "cannot find the drive behind %s", link);
	kfile_glob(&lower, root, "%s/slaves/*", disk);
	for (size_t i = 0; i < lower.count; i++)
		TRY(descend(root, lower.items[i], depth + 1, storage, err));
	if (!lower.count)
		add_drive(root, text_last_part(disk), storage);
	return 0;
}

static int storage_of_link(const char *root, const char *link, struct storage *storage,
                           struct error *err)
{
	auto_free char *top = whole_disk(root, link);

	*storage = (struct storage){ .top = top ? kfile_read(root, "%s/dev", top) : NULL };
	return descend(root, link, 0, storage, err);
}

int storage_of_device(const char *root, dev_t device, struct storage *storage, struct error *err)
{
	auto_free char *link = xasprintf("/sys/dev/block/%u:%u", major(device), minor(device));

	return storage_of_link(root, link, storage, err);
}

/* By name, since a copy has no /dev. The caller frees it. */
static char *link_of_node(const char *root, const char *node)
{
	const char *mapped = text_after(node, "/dev/mapper/"), *name = text_last_part(node);
	auto_words struct words found = { 0 };

	if (!mapped && kfile_exists(root, "/sys/class/block/%s", name))
		return xasprintf("/sys/class/block/%s", name);
	kfile_glob(&found, root, mapped ? "/sys/block/dm-*" : "/sys/block/*");
	for (size_t i = 0; i < found.count; i++) {
		auto_free char *dm_name =
			mapped ? kfile_read(root, "%s/dm/name", found.items[i]) : NULL;

		if (dm_name && text_equal(dm_name, mapped))
			return xstrdup(found.items[i]);
		if (!mapped && kfile_exists(root, "%s/%s/partition", found.items[i], name))
			return xasprintf("%s/%s", found.items[i], name);
	}
	return xasprintf("/sys/block/%s", name);
}

int storage_of_node(const char *root, const char *node, struct storage *storage, struct error *err)
{
	auto_free char *link = NULL;
	struct stat info;

	if (!*root && stat(node, &info) == 0 && S_ISBLK(info.st_mode))
		return storage_of_device(root, info.st_rdev, storage, err);
	link = link_of_node(root, node);
	return storage_of_link(root, link, storage, err);
}

int storage_of_folder(const char *root, const char *folder, struct storage *storage,
                      struct error *err)
{
	auto_mount struct mount mount = mounts_of_path(root, folder);
	struct stat info;
	/* In a chroot, the filesystem may be missing from the list of mounts. */
	dev_t device = !*root && stat(folder, &info) == 0 ? info.st_dev : mount.device;

	if (major(device) &&
	    kfile_exists(root, "/sys/dev/block/%u:%u", major(device), minor(device)))
		return storage_of_device(root, device, storage, err);
	/* Btrfs has an anonymous device number, but names a real device as its source. */
	if (mount.source && text_after(mount.source, "/dev/"))
		return storage_of_node(root, mount.source, storage, err);
	(void)fail_input(err, "%s is not on a block device%s%s", folder,
	                 mount.type ? ", but on " : "", mount.type ?: "");
	return with_remedy(
		err,
		"name a folder on the drive under test, whose filesystem can hold a swap file");
}

bool drive_is_memory(const char *name)
{
	return text_after(name, "zram") || text_after(name, "ram");
}

void storage_of_machine(const char *root, const char *prefix, struct storage *storage)
{
	auto_words struct words disks = { 0 };

	*storage = (struct storage){ 0 };
	kfile_glob(&disks, root, "/sys/block/%s*", prefix);
	for (size_t i = 0; i < disks.count; i++)
		if (kfile_exists(root, "%s/device", disks.items[i]) &&
		    kfile_number(root, "%s/hidden", disks.items[i]) != 1)
			add_drive(root, text_last_part(disks.items[i]), storage);
}

void storage_of_whole_drives(const char *root, const struct storage *part, struct storage *whole)
{
	CLEANUP(storage_free) struct storage all = { 0 };

	*whole = (struct storage){ 0 };
	storage_of_machine(root, "nvme", &all);
	for_each(drive, part->drives, part->count) {
		add_drive(root, drive->name, whole);
		for_each(other, all.drives, all.count)
			if (is_same_hardware(drive, other))
				add_drive(root, other->name, whole);
	}
}

void storage_free(struct storage *storage)
{
	for (size_t i = 0; i < storage->count; i++) {
		struct drive *drive = &storage->drives[i];

		free(drive->name);
		free(drive->model);
		free(drive->serial);
		free(drive->firmware);
		words_free(&drive->accounts);
	}
	free(storage->drives);
	free(storage->top);
	*storage = (struct storage){ 0 };
}

bool block_counts_add(struct block_counts *counts, const char *text)
{
	enum {
		READ_SECTORS = 2,
		WRITE_IOS = 4,
		WRITE_SECTORS = 6,
		WRITE_MS = 7,
		IN_FLIGHT = 8,
		FIELDS
	};
	uint64_t fields[FIELDS];

	for (size_t i = 0; i < FIELDS; i++) {
		char *end;

		fields[i] = strtoull(text, &end, 10);
		if (end == text)
			return false;
		text = end;
	}
	counts->read_bytes += fields[READ_SECTORS] * SECTOR_BYTES;
	counts->write_bytes += fields[WRITE_SECTORS] * SECTOR_BYTES;
	counts->write_ios += fields[WRITE_IOS];
	counts->write_ms += (uint32_t)fields[WRITE_MS];
	counts->in_flight += fields[IN_FLIGHT];
	return true;
}

int drive_add_counts(const char *root, const struct drive *drive, struct block_counts *counts,
                     struct error *err)
{
	for (size_t i = 0; i < drive->accounts.count; i++) {
		const char *account = drive->accounts.items[i];
		auto_free char *text = kfile_read(root, "%s/stat", account);

		if (!text)
			return fail_errno(err, "cannot read %s/stat", account);
		if (kfile_number(root, "%s/queue/iostats", account) == 0) {
			(void)fail_host(err, "the kernel keeps no statistics for %s",
			                text_last_part(account));
			return with_remedy(err, "write 1 to %s/queue/iostats", account);
		}
		if (!block_counts_add(counts, text))
			return fail_host(err, "%s/stat has too few fields", account);
	}
	return 0;
}

int storage_read_counts(const char *root, const struct storage *storage,
                        struct block_counts *counts, struct error *err)
{
	*counts = (struct block_counts){ 0 };
	for (size_t i = 0; i < storage->count; i++)
		TRY(drive_add_counts(root, &storage->drives[i], counts, err));
	return 0;
}
