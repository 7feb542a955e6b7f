#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/units.h"

int file_read(const char *path, size_t limit, char **text, struct error *err)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	auto_free char *buffer = NULL;
	size_t size = 0, capacity = 0;
	ssize_t got;

	if (fd < 0)
		return fail_errno(err, "cannot read %s", path);
	do {
		if (size == capacity) {
			capacity = MAX(2 * capacity, 8 * KIB);
			buffer = must(realloc(buffer, capacity + 1));
		}
		got = TEMP_FAILURE_RETRY(read(fd, buffer + size, capacity - size));
		if (got < 0)
			return fail_errno(err, "cannot read %s", path);
		size += (size_t)got;
		if (size > limit)
			return fail_input(err, "%s is larger than %s", path,
			                  units_bytes((double)limit).text);
	} while (got > 0);

	if (memchr(buffer, '\0', size)) {
		(void)fail_input(err, "%s is not plain text", path);
		return with_remedy(err, "if it is UTF-16, save it as UTF-8");
	}
	buffer[size] = '\0';
	*text = TAKE(buffer);
	return 0;
}

int file_read_json(const char *path, json_t **json, struct error *err)
{
	auto_free char *text = NULL;
	json_error_t problem;

	TRY(file_read(path, GIB, &text, err));
	*json = json_loads(text, 0, &problem);
	return *json ? 0
	             : fail_input(err, "%s:%d: the file is damaged, or is not JSON: %s", path,
	                          problem.line, problem.text);
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (put < 0)
			return -1;
		done += (size_t)put;
	}
	return 0;
}

static int write_through(const char *path, int flags, const char *text, struct error *err)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | flags, 0644);
	off_t before = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);

	if (fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0 && fsync(fd) == 0)
		return 0;
	(void)fail_errno(err, "cannot write %s", path);
	/* A full disk leaves no half of a line. */
	if (before >= 0 && ftruncate(fd, before) < 0)
		return with_remedy(err, "the file's last line may be incomplete");
	return error_code(err);
}

int file_append(const char *path, const char *text, struct error *err)
{
	return write_through(path, O_APPEND, text, err);
}

int file_replace(const char *path, const char *text, struct error *err)
{
	auto_free char *draft = xasprintf("%s" FILE_DRAFT, path);
	auto_fd int folder = -1;

	TRY(write_through(draft, O_TRUNC, text, err));
	if (rename(draft, path) < 0)
		return fail_errno(err, "cannot write %s", path);
	/* Not every filesystem can sync a folder, and the content is safe without. */
	folder = open(dirname(draft), O_RDONLY | O_CLOEXEC);
	if (folder >= 0)
		fsync(folder);
	return 0;
}

int file_remove(const char *path, struct error *err)
{
	auto_free char *draft = xasprintf("%s" FILE_DRAFT, path);

	unlink(draft);
	return unlink(path) < 0 && errno != ENOENT ? fail_errno(err, "cannot remove %s", path) : 0;
}

bool file_is_unused(const char *path)
{
	DIR *listing = opendir(path);
	const struct dirent *entry;
	bool used = false;

	if (!listing)
		return access(path, F_OK) < 0;
	while (!used && (entry = readdir(listing)))
		used = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
	closedir(listing);
	return !used;
}

double file_room_bytes(const char *folder)
{
	struct statvfs info;

	if (statvfs(folder, &info) < 0 || !info.f_blocks)
		return NAN;
	return (double)info.f_bavail * (double)info.f_frsize;
}

bool file_is_folder(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

int file_make_folders(const char *path, unsigned int mode, struct error *err)
{
	for (const char *end = path + strspn(path, "/"); *end; end += strspn(end, "/")) {
		auto_free char *part = NULL;

		end += strcspn(end, "/");
		part = must(strndup(path, (size_t)(end - path)));
		if (!file_is_folder(part) && mkdir(part, mode) < 0)
			return fail_errno(err, "cannot create the folder %s", part);
	}
	return 0;
}
