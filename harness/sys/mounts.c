#include "sys/mounts.h"

#include <libmount.h>

#include "sys/kfile.h"

static void release_table(struct libmnt_table **table)
{
	mnt_unref_table(*table);
}

/* The text comes through kfile, so that `doctor --capture` and `--sysroot` cover it. */
static struct libmnt_table *read_table(const char *root)
{
	auto_free char *text = kfile_read(root, "/proc/self/mountinfo");
	auto_file FILE *stream = text ? fmemopen(text, strlen(text), "r") : NULL;
	struct libmnt_table *table = must(mnt_new_table());

	if (stream)
		mnt_table_parse_stream(table, stream, "mountinfo");
	return table;
}

static struct mount mount_of(struct libmnt_fs *entry)
{
	if (!entry)
		return (struct mount){ 0 };
	return (struct mount){
		.point = xstrdup(mnt_fs_get_target(entry)),
		.type = xstrdup(mnt_fs_get_fstype(entry) ?: ""),
		.source = xstrdup(mnt_fs_get_source(entry) ?: ""),
		.device = mnt_fs_get_devno(entry),
		.read_only = mnt_fs_match_options(entry, "ro"),
	};
}

static int has_type(struct libmnt_fs *entry, void *type)
{
	return mnt_fs_match_fstype(entry, type);
}

struct mount mounts_of_type(const char *root, const char *type)
{
	CLEANUP(release_table) struct libmnt_table *table = read_table(root);
	struct libmnt_iter *order = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *entry = NULL;

	mnt_table_find_next_fs(table, order, has_type, (void *)type, &entry);
	mnt_free_iter(order);
	return mount_of(entry);
}

/* Not mnt_table_find_mountpoint(), which wants the path to exist on this machine. */
struct mount mounts_of_path(const char *root, const char *path)
{
	CLEANUP(release_table) struct libmnt_table *table = read_table(root);
	auto_free char *folder = xstrdup(path);

	for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
		/* Backwards, because a later mount hides an earlier one at the same place. */
		struct libmnt_fs *entry = mnt_table_find_target(table, folder, MNT_ITER_BACKWARD);

		if (entry)
			return mount_of(entry);
	}
	return mount_of(mnt_table_find_target(table, "/", MNT_ITER_BACKWARD));
}

void mount_free(struct mount *mount)
{
	free(mount->point);
	free(mount->type);
	free(mount->source);
}
