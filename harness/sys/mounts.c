#include "sys/mounts.h"

#include <sys/sysmacros.h>

#include "sys/kfile.h"

/* "id parent MAJOR:MINOR root POINT OPTIONS [tags...] - TYPE SOURCE OPTIONS" */
static bool parse_mount(char *line, struct mount *mount)
{
	char *tail = strstr(line, " - "), *fields[6], *minor;
	unsigned int major;

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	mount->type = strsep(&tail, " ");
	if (!fields[5] || !tail)
		return false;
	major = (unsigned int)strtoul(fields[2], &minor, 10);
	mount->device = makedev(major, (unsigned int)strtoul(minor + (*minor == ':'), NULL, 10));
	mount->point = kfile_unescape(fields[4]);
	mount->source = kfile_unescape(strsep(&tail, " "));
	mount->read_only = text_after(fields[5], "ro") || (tail && text_after(tail, "ro"));
	return true;
}

static struct mount copy_of(struct mount mount)
{
	if (!mount.point)
		return mount;
	return (struct mount){ xstrdup(mount.point), xstrdup(mount.type), xstrdup(mount.source),
		               mount.device, mount.read_only };
}

struct mount mounts_of_type(const char *root, const char *type)
{
	auto_free char *text = kfile_read(root, "/proc/self/mountinfo") ?: xstrdup("");
	struct mount mount;

	for_each_line(line, text)
		if (parse_mount(line, &mount) && text_equal(mount.type, type))
			return copy_of(mount);
	return (struct mount){ 0 };
}

struct mount mounts_of_path(const char *root, const char *path)
{
	auto_free char *text = kfile_read(root, "/proc/self/mountinfo") ?: xstrdup("");
	struct mount mount, best = { 0 };

	for_each_line(line, text) {
		const char *rest = parse_mount(line, &mount) ? text_after(path, mount.point) : NULL;

		if (rest && (!*rest || *rest == '/' || text_equal(mount.point, "/")) &&
		    (!best.point || strlen(mount.point) >= strlen(best.point)))
			best = mount;
	}
	return copy_of(best);
}

void mount_free(struct mount *mount)
{
	free(mount->point);
	free(mount->type);
	free(mount->source);
}
