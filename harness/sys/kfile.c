#include "sys/kfile.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>

#include "base/file.h"

#define KFILE_MAX (256 * MIB) /* /proc/interrupts grows with CPUs times devices */

/* The one piece of state: every reader would otherwise have to carry it for doctor's sake. */
static json_t *watched;

void kfile_watch(json_t *seen)
{
	watched = seen;
}

static void note(const char *path, const char *text)
{
	if (watched && !json_is_string(json_object_get(watched, path)))
		json_object_set_new_nocheck(watched, path,
		                            text ? json_string_nocheck(text) : json_null());
}

void kfile_note(const char *root, const char *pattern)
{
	auto_words struct words paths = { 0 };

	if (watched)
		kfile_glob(&paths, root, "%s", pattern);
}

char *kfile_read(const char *root, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *path = xasprintf("%s%s", root, name);
	struct error err;
	char *text, *start;

	if (file_read(path, KFILE_MAX, &text, &err) < 0) {
		errno = -err.code;
		return NULL;
	}
	start = text_trim(text);
	note(name, start);
	return memmove(text, start, strlen(start) + 1);
}

double kfile_number(const char *root, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *text = kfile_read(root, "%s", name);

	return text && isdigit((unsigned char)*text) ? (double)strtoull(text, NULL, 10) : NAN;
}

double kfile_field(const char *root, const char *label, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *text = kfile_read(root, "%s", name);
	const char *value = text ? strstr(text, label) : NULL;

	if (!value)
		return NAN;
	value += strlen(label);
	value += strspn(value, " \t");
	return isdigit((unsigned char)*value) ? (double)strtoull(value, NULL, 10) : NAN;
}

bool kfile_exists(const char *root, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *path = xasprintf("%s%s", root, name);

	note(name, NULL);
	return access(path, F_OK) == 0;
}

void kfile_glob(struct words *paths, const char *root, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *pattern = xstrdup("");
	glob_t found;

	for (const char *c = root; *c; c++)
		text_append(&pattern, strchr("*?[\\", *c) ? "\\" : "", "%c", *c);
	text_append(&pattern, "", "%s", name);
	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		words_add(paths, "%s", found.gl_pathv[i] + strlen(root));
		note(found.gl_pathv[i] + strlen(root), NULL);
	}
	globfree(&found);
}

char *kfile_resolve(const char *root, const char *format, ...)
{
	auto_free char *name = FORMATTED(format);
	auto_free char *path = xasprintf("%s%s", root, name);
	auto_free char *real_root = realpath(root, NULL);
	auto_free char *real = realpath(path, NULL);
	const char *inside = real && real_root && real_root[1] ? text_after(real, real_root) : real;

	note(name, NULL);
	return inside && (!*inside || *inside == '/') ? xstrdup(inside) : NULL;
}

int kfile_write(const char *path, const char *value, struct error *err)
{
	auto_fd int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, value, strlen(value)) < 0)
		return fail_errno(err, "cannot write '%s' to %s", value, path);
	return 0;
}

int kfile_read_pairs(const char *root, const char *path, const char *const *prefixes, json_t *into,
                     struct error *err)
{
	auto_free char *text = kfile_read(root, "%s", path);

	if (!text)
		return fail_errno(err, "cannot read %s", path);
	for_each_line(line, text) {
		char *value = strchr(line, ' ');

		if (!value || !isdigit((unsigned char)value[1]))
			continue;
		*value++ = '\0';
		for (const char *const *prefix = prefixes; *prefix; prefix++)
			if (text_after(line, *prefix))
				doc_set_count(into, line, strtoull(value, NULL, 10));
	}
	return 0;
}
