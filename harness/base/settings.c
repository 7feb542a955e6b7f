#include "base/settings.h"

#include <ctype.h>
#include <ini.h>

#include "base/text.h"

#define SECTION_NAME_MAX 48 /* inih cuts longer ones */
#define SETTINGS_MAX 10000

static void setting_free(struct setting *setting)
{
	free(setting->section);
	free(setting->key);
	free(setting->value);
	free(setting->place);
}

const struct setting *settings_find(const struct settings *settings, const char *section,
                                    const char *key)
{
	for (size_t i = 0; i < settings->count; i++)
		if (text_equal_nocase(settings->items[i].key, key) &&
		    text_equal_nocase(settings->items[i].section, section))
			return &settings->items[i];
	return NULL;
}

void settings_put(struct settings *settings, const struct setting *setting)
{
	struct setting *slot =
		(struct setting *)settings_find(settings, setting->section, setting->key);
	struct setting copy;

	if (slot && slot->layer > setting->layer)
		return;
	copy = (struct setting){ xstrdup(setting->section), xstrdup(setting->key),
		                 xstrdup(setting->value), xstrdup(setting->place), setting->layer };
	if (slot)
		setting_free(slot);
	else
		slot = APPEND(settings->items, settings->count);
	*slot = copy;
}

void settings_merge(struct settings *into, const struct settings *from, const char *section)
{
	for (size_t i = 0; i < from->count; i++) {
		struct setting setting = from->items[i];

		if (text_equal_nocase(setting.section, section)) {
			setting.section = "";
			settings_put(into, &setting);
		}
	}
}

int settings_blame(const struct settings *settings, const char *key, struct error *err)
{
	const struct setting *setting = settings_find(settings, "", key);

	if (!setting)
		setting = settings_find(settings, "", "");
	return setting ? with_place(err, setting->place) : error_code(err);
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings->count; i++)
		setting_free(&settings->items[i]);
	free(settings->items);
	*settings = (struct settings){ 0 };
}

/*
 * inih has a short line buffer, no line numbers, and takes an indented key for a continuation. So
 * it is fed each line unindented and, where too long, cut; the value comes from the whole line.
 */
struct reader {
	struct settings *settings;
	const char *name, *rest;
	char *line, *place;
	int number;
	bool failed;
	struct error *err;
};

/* Strips a trailing comment, or the quotes that protect a value from that. */
static int clean_value(char **value, struct error *err)
{
	char *text = text_trim(*value), *end;

	if (text[0] != '"' && text[0] != '\'') {
		for (end = text; *end; end++)
			if (strchr(";#", *end) && (end == text || isspace((unsigned char)end[-1])))
				break;
		*end = '\0';
		*value = text_trim(text);
		return 0;
	}
	end = strchr(text + 1, text[0]);
	if (!end || !strchr(";#", *text_trim(end + 1))) {
		(void)fail_input(err, "the quotes do not enclose the whole value");
		return with_remedy(
			err, "put one pair of quotes around the whole value, or use no quotes");
	}
	*end = '\0';
	*value = text + 1;
	return 0;
}

static int add(struct reader *reader, const char *section, const char *key, char *value)
{
	auto_free char *name = xstrdup(section);
	struct setting setting = { text_trim(name), (char *)key, value, reader->place, LAYER_FILE };
	const struct setting *first = settings_find(reader->settings, setting.section, key);

	if (reader->settings->count >= SETTINGS_MAX)
		return fail_input(reader->err, "a file may have at most %d keys", SETTINGS_MAX);
	if (first && *key) {
		(void)fail_input(reader->err, "'%.60s' is given twice, first at %s", key,
		                 first->place);
		return with_remedy(reader->err, "remove one of them");
	}
	if (!first)
		settings_put(reader->settings, &setting);
	return 0;
}

static int add_header(struct reader *reader, const char *line)
{
	size_t length = strcspn(line + 1, "]");
	const char *after = line + 1 + length;
	auto_free char *name = must(strndup(line + 1, length));

	if (*after != ']' || !strchr(";#", after[1 + strspn(after + 1, " \t")])) {
		(void)fail_input(reader->err, "cannot read this section header");
		return with_remedy(reader->err, "write [name] on a line of its own");
	}
	if (length > SECTION_NAME_MAX) {
		(void)fail_input(reader->err, "the section's name is too long");
		return with_remedy(reader->err, "use at most %d characters", SECTION_NAME_MAX);
	}
	return add(reader, name, "", "");
}

static int add_key(struct reader *reader, const char *section, const char *key)
{
	char *value = strpbrk(reader->line, "=:") + 1;

	if (!*section) {
		(void)fail_input(reader->err, "'%.60s' is outside any section", key);
		return with_remedy(reader->err, "put a header such as [run] above it");
	}
	if (!*key) {
		(void)fail_input(reader->err, "a value has no key");
		return with_remedy(reader->err, "write key = value");
	}
	TRY(clean_value(&value, reader->err));
	return add(reader, section, key, value);
}

static char *next_line(char *buffer, int size, void *context)
{
	struct reader *reader = context;
	size_t length = strcspn(reader->rest, "\r\n");
	const char *line;

	if (!*reader->rest || reader->failed)
		return NULL;
	free(reader->line);
	free(reader->place);
	reader->line = must(strndup(reader->rest, length));
	reader->place = xasprintf("%s:%d", reader->name, ++reader->number);
	reader->rest += length;
	reader->rest += *reader->rest == '\r';
	reader->rest += *reader->rest == '\n';

	/* Text pasted from a web page has no-break spaces, which look like any other. */
	for (char *at = reader->line;
	     !strpbrk(reader->line, "\"'") && (at = strstr(at, "\xc2\xa0"));) {
		memmove(at, at + 1, strlen(at));
		*at = ' ';
	}
	line = text_trim(reader->line);
	if (line[0] == '[' && add_header(reader, line) < 0) {
		reader->failed = true;
		return NULL;
	}
	snprintf(buffer, (size_t)size - 2, "%s", line);
	return buffer;
}

static int on_key(void *context, const char *section, const char *key, UNUSED const char *cut_value)
{
	struct reader *reader = context;

	reader->failed = add_key(reader, section, key) < 0;
	return !reader->failed;
}

int settings_parse_ini(struct settings *settings, const char *name, const char *text,
                       struct error *err)
{
	const char *after_mark = text_after(text, "\xef\xbb\xbf");
	struct reader reader = { settings, name, after_mark ? after_mark : text, .err = err };
	int bad_line = ini_parse_stream(next_line, &reader, on_key, &reader);
	auto_free char *place = reader.place;

	free(reader.line);
	if (reader.failed && (!bad_line || bad_line == reader.number))
		return with_place(err, place);
	if (!bad_line)
		return 0;
	free(place);
	place = xasprintf("%s:%d", name, bad_line);
	(void)fail_input(err, "cannot read this line");
	(void)with_remedy(err, "write key = value, [section] or ; comment");
	return with_place(err, place);
}
