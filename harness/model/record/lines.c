#include "model/record/lines.h"

#include "base/file.h"
#include "base/text.h"

void lines_close(struct lines *lines)
{
	close_file(&lines->file);
	free(lines->path);
	free(lines->text);
}

int lines_open(struct lines *lines, const char *folder, const char *name, struct error *err)
{
	lines->path = xasprintf("%s/%s", folder, name);
	lines->file = fopen(lines->path, "re");
	if (lines->file)
		return 0;
	(void)fail_errno(err, "cannot read %s", lines->path);
	return as_input_error(err);
}

bool lines_next(struct lines *lines)
{
	lines->number++;
	lines->length = getline(&lines->text, &lines->capacity, lines->file);
	lines->read_errno =
		ferror(lines->file) || (lines->length < 0 && !feof(lines->file)) ? errno : 0;
	return lines->length > 0 && !lines->read_errno;
}

int lines_check(const struct lines *lines, struct error *err)
{
	errno = lines->read_errno;
	return errno ? fail_errno(err, "cannot read %s", lines->path) : 0;
}

bool lines_ended(const struct lines *lines)
{
	return lines->text[lines->length - 1] == '\n';
}

int lines_parse(const struct lines *lines, json_t **doc, struct error *err)
{
	auto_json json_t *parsed = json_loadb(lines->text, (size_t)lines->length, 0, NULL);

	*doc = json_is_object(parsed) ? TAKE(parsed) : NULL;
	if (*doc || !lines_ended(lines) || !lines->text[strspn(lines->text, " \r\n")])
		return 0;
	return fail_input(err, "%s:%zu: the line is damaged; remove it to report on the rest",
	                  lines->path, lines->number);
}

int lines_mend(const char *folder, const char *name, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	auto_json json_t *last = NULL;
	off_t whole = 0;
	int result = lines_open(&lines, folder, name, err);

	if (result < 0)
		return result == -ENOENT ? 0 : result;
	while (lines_next(&lines) && lines_ended(&lines))
		whole += lines.length;
	TRY(lines_check(&lines, err));
	if (lines.length <= 0)
		return 0;
	TRY(lines_parse(&lines, &last, err));
	if (last)
		return file_append(lines.path, "\n", err);
	return truncate(lines.path, whole) < 0 ? fail_errno(err, "cannot write %s", lines.path) : 0;
}
