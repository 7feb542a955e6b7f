#include "base/doc.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"

json_t *doc_get(const json_t *doc, const char *path)
{
	json_t *found = (json_t *)doc;

	while (found && *path) {
		size_t length = strcspn(path, ".");

		found = json_object_getn(found, path, length);
		path += length + (path[length] == '.');
	}
	return found;
}

double doc_number(const json_t *doc, const char *path)
{
	const json_t *value = doc_get(doc, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

uint64_t doc_count(const json_t *doc, const char *path)
{
	json_int_t value = json_integer_value(doc_get(doc, path));

	return (uint64_t)MAX(value, 0);
}

uint64_t doc_count_at(const json_t *array, size_t index)
{
	return doc_count(json_array_get(array, index), "");
}

const char *doc_text(const json_t *doc, const char *path)
{
	const char *text = json_string_value(doc_get(doc, path));

	return text ? text : "";
}

bool doc_flag(const json_t *doc, const char *path)
{
	const json_t *value = doc_get(doc, path);

	return json_is_true(value);
}

json_t *doc_new_number(double value)
{
	if (!isfinite(value))
		return json_null();
	if (value == floor(value) && fabs(value) < 0x1p63)
		return json_integer((json_int_t)value);
	return json_real(value);
}

json_t *doc_new_text(const char *text)
{
	json_t *string = json_string(text);
	auto_free char *ascii = NULL;

	if (string)
		return string;
	ascii = xstrdup(text);
	for (char *c = ascii; *c; c++)
		if (*c & 0x80)
			*c = '?';
	return json_string(ascii);
}

char *doc_clean_text(char *text)
{
	auto_json json_t *clean = doc_new_text(text);

	return memcpy(text, json_string_value(clean), json_string_length(clean));
}

void doc_set_number(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, doc_new_number(value));
}

void doc_set_count(json_t *object, const char *key, uint64_t value)
{
	json_object_set_new(object, key, json_integer((json_int_t)MIN(value, INT64_MAX)));
}

void doc_add_count(json_t *object, const char *key, uint64_t value)
{
	doc_set_count(object, key, doc_count(json_object_get(object, key), "") + value);
}

void doc_set_flag(json_t *object, const char *key, bool value)
{
	json_object_set_new(object, key, json_boolean(value));
}

void doc_set_text(json_t *object, const char *key, const char *format, ...)
{
	auto_free char *text = FORMATTED(format);

	doc_set_optional(object, key, text);
}

void doc_set_optional(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text ? doc_new_text(text) : json_null());
}

json_t *doc_append_object(json_t *parent, const char *key)
{
	json_t *array = doc_array(parent, key);

	json_array_append_new(array, json_object());
	return json_array_get(array, json_array_size(array) - 1);
}

json_t *doc_object(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_object());
	return json_object_get(parent, key);
}

json_t *doc_array(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_array());
	return json_object_get(parent, key);
}

void doc_set_hash(json_t *object, const char *key, const json_t *doc)
{
	auto_free char *text = must(json_dumps(doc, JSON_COMPACT | JSON_SORT_KEYS));
	uint64_t hash = 0;

	for (const char *c = text; *c; c++)
		hash = random_at(hash, (unsigned char)*c);
	doc_set_text(object, key, "%016" PRIx64, hash);
}

char *doc_dump(const json_t *doc, bool indent)
{
	size_t flags = indent ? JSON_INDENT(1) | JSON_REAL_PRECISION(15) : JSON_COMPACT;
	auto_free char *text = must(json_dumps(doc, flags));

	return xasprintf("%s\n", text);
}
