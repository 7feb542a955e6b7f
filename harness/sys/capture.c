#include "sys/capture.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "sys/kfile.h"

/* Both paths are real ones, from the top. The link is relative, so the copy can be moved. */
static int copy_link(const char *folder, const char *path, const char *target, struct error *err)
{
	auto_free char *at = xasprintf("%s%s", folder, path);
	auto_free char *way = xstrdup("");

	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
		text_append(&way, "", "../");
	text_append(&way, "", "%s", *target ? target + 1 : ".");
	return symlink(way, at) < 0 && errno != EEXIST ? fail_errno(err, "cannot create %s", at)
	                                               : 0;
}

/* A file that cannot be read here is left out, so that it cannot be read there. */
static int copy_file(const char *root, const char *folder, const char *path, const char *text,
                     struct error *err)
{
	auto_free char *fresh = text ? NULL : kfile_read(root, "%s", path);
	auto_free char *content = text || fresh ? xasprintf("%s\n", text ?: fresh) : NULL;
	auto_free char *at = xasprintf("%s%s", folder, path);
	auto_fd int fd = -1;

	if (!content)
		return 0;
	fd = open(at, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0 || fd_write_all(fd, content, strlen(content)) < 0)
		return fail_errno(err, "cannot write %s", at);
	return 0;
}

/* Copies one step of a path, and moves `*real` on to where it leads: NULL if that is nowhere. */
static int copy_step(const char *root, const char *folder, char **real, const char *name,
                     const char *text, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s", *real, name);
	auto_free char *source = xasprintf("%s%s", root, path);
	auto_free char *copy = NULL;
	struct stat info;

	free(*real);
	*real = NULL;
	if (lstat(source, &info) < 0)
		return 0;
	if (S_ISLNK(info.st_mode) || text_equal(name, ".."))
		*real = kfile_resolve(root, "%s", path);
	else
		*real = xstrdup(path);
	if (S_ISLNK(info.st_mode))
		TRY(copy_link(folder, path, *real ?: "/missing", err));
	if (!*real || stat(source, &info) < 0)
		return 0;
	copy = xasprintf("%s%s", folder, *real);
	if (!S_ISDIR(info.st_mode))
		*strrchr(copy, '/') = '\0';
	if (!file_is_folder(copy))
		TRY(file_make_folders(copy, 0777, err));
	return S_ISREG(info.st_mode) ? copy_file(root, folder, *real, text, err) : 0;
}

static int copy_path(const char *root, const char *folder, const char *path, const char *text,
                     struct error *err)
{
	auto_free char *names = xstrdup(path);
	auto_free char *real = xstrdup("");

	for (char *rest = names, *name; real && (name = strsep(&rest, "/"));)
		if (*name)
			TRY(copy_step(root, folder, &real, name, text, err));
	return 0;
}

int capture_save(const char *root, json_t *seen, const char *folder, struct error *err)
{
	const char *path;
	json_t *text;

	TRY(file_make_folders(folder, 0777, err));
	json_object_foreach(seen, path, text)
		TRY(copy_path(root, folder, path, json_string_value(text), err));
	return 0;
}
