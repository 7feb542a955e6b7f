#include "sys/memory/swap_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/swap.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "sys/kfile.h"
#include "sys/mounts.h"

#define FILESYSTEM_REMEDY "put tiers.ssd on a writable ext4, XFS, F2FS or single-device Btrfs"

/* The first page of a swap area has these two words at 1 KiB, and ends with the signature. */
#define HEADER_AT 1024
#define SIGNATURE "SWAPSPACE2"

/* Btrfs swaps only to a file that lies on one device, and cannot be told to make one. */
static bool spans_devices(const char *root, const struct mount *mount)
{
	auto_free char *node = kfile_resolve(root, "%s", mount->source);
	auto_words struct words own = { 0 };
	auto_words struct words all = { 0 };

	kfile_glob(&own, root, "/sys/fs/btrfs/*/devices/%s", text_last_part(node ?: mount->source));
	if (own.count)
		kfile_glob(&all, root, "%.*s*", (int)(text_last_part(own.items[0]) - own.items[0]),
		           own.items[0]);
	return all.count > 1;
}

static int check_filesystem(const char *root, const char *folder, struct error *err)
{
	auto_mount struct mount mount = mounts_of_path(root, folder);
	auto_words struct words able = { 0 };

	words_split(&able, "ext4 xfs btrfs f2fs", ' ');
	if (!mount.point)
		return 0;
	if (!words_contain(&able, mount.type))
		(void)fail_host(err, "%s is on %s, which cannot hold a swap file", folder,
		                mount.type);
	else if (mount.read_only)
		(void)fail_host(err, "%s is read-only, so it cannot hold a swap file", folder);
	else if (text_equal(mount.type, "btrfs") && spans_devices(root, &mount))
		(void)fail_host(
			err, "%s is on a Btrfs of several devices, which cannot hold a swap file",
			folder);
	else
		return 0;
	return with_remedy(err, FILESYSTEM_REMEDY);
}

int swap_check_folder(const char *root, const char *folder, uint64_t bytes, uint64_t spare_bytes,
                      struct error *err)
{
	double room = *root ? NAN : file_room_bytes(folder);

	TRY(check_filesystem(root, folder, err));
	if (!(room < (double)bytes + (double)spare_bytes))
		return 0;
	(void)fail_host(err, "the swap file needs %s, with %s to spare, but %s has %s free",
	                units_bytes((double)bytes).text, units_bytes((double)spare_bytes).text,
	                folder, units_bytes(room).text);
	return with_remedy(err, "free some space, or lower workload.size or tiers.swap");
}

/* Btrfs swaps only to a file that was made no-copy-on-write while empty. Others refuse the flag. */
static void forbid_copy_on_write(int fd)
{
	int flags;

	if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
		flags |= FS_NOCOW_FL;
		ioctl(fd, FS_IOC_SETFLAGS, &flags);
	}
}

int swap_file_create(struct journal *journal, const char *folder, uint64_t bytes, char **path,
                     struct error *err)
{
	uint64_t pages = MIN(bytes / page_size(), UINT32_MAX);
	const uint32_t version_and_last_page[] = { 1, (uint32_t)(pages - 1) };
	auto_free char *header = xcalloc(page_size(), 1);
	auto_mount struct mount mount = mounts_of_path("", folder);
	auto_fd int fd = -1;

	memcpy(header + HEADER_AT, version_and_last_page, sizeof(version_and_last_page));
	memcpy(header + page_size() - (sizeof(SIGNATURE) - 1), SIGNATURE, sizeof(SIGNATURE) - 1);

	*path = xasprintf("%s/tierbench-%d-%" PRIx64 ".swap", strcmp(folder, "/") ? folder : "",
	                  getpid(), clock_read_ns(CLOCK_REALTIME));
	TRY(journal_record(journal, CHANGE_FILE, *path, mount.point ?: "", err));
	fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot create %s", *path);
	forbid_copy_on_write(fd);
	/* syncfs, so that nobody's earlier writes reach this drive in a measured window. */
	if (TEMP_FAILURE_RETRY(fallocate(fd, 0, 0, (off_t)(pages * page_size()))) < 0 ||
	    fd_write_all(fd, header, page_size()) < 0 || syncfs(fd) < 0)
		return fail_errno(err, "cannot allocate the swap file %s", *path);
	return 0;
}

int swap_file_enable(struct journal *journal, const char *path, struct error *err)
{
	TRY(journal_record(journal, CHANGE_SWAP, path, "", err));
	if (swapon(path, SWAP_FLAG_PREFER | SWAP_FLAG_PRIO_MASK) == 0)
		return 0;
	(void)fail_errno(err, "cannot swap to %s", path);
	return with_remedy(err, FILESYSTEM_REMEDY);
}
