#include "base/schema.h"

#include <assert.h>

static void read_count(const json_t *json, void *value)
{
	*(uint64_t *)value = doc_count(json, "");
}

static json_t *write_count(const void *value)
{
	return json_integer((json_int_t)MIN(*(const uint64_t *)value, INT64_MAX));
}

static void read_int(const json_t *json, void *value)
{
	*(int *)value = (int)json_integer_value(json);
}

static json_t *write_int(const void *value)
{
	return json_integer(*(const int *)value);
}

static void read_number(const json_t *json, void *value)
{
	*(double *)value = doc_number(json, "");
}

static json_t *write_number(const void *value)
{
	return doc_new_number(*(const double *)value);
}

static json_t *write_real(const void *value)
{
	return json_real(*(const double *)value) ?: json_null();
}

static void read_flag(const json_t *json, void *value)
{
	*(bool *)value = json_is_true(json);
}

static json_t *write_flag(const void *value)
{
	return json_boolean(*(const bool *)value);
}

static void read_text(const json_t *json, void *value)
{
	*(char **)value = json_is_string(json) ? xstrdup(json_string_value(json)) : NULL;
}

static json_t *write_text(const void *value)
{
	return *(char *const *)value ? doc_new_text(*(char *const *)value) : json_null();
}

static void read_json(const json_t *json, void *value)
{
	*(json_t **)value = json_is_null(json) ? NULL : json_incref((json_t *)json);
}

static json_t *write_json(const void *value)
{
	return json_incref(*(json_t *const *)value) ?: json_null();
}

static void free_json(void *value)
{
	json_decref(*(json_t **)value);
}

static void read_words(const json_t *json, void *value)
{
	for (size_t i = 0; i < json_array_size(json); i++)
		words_add(value, "%s", doc_text(json_array_get(json, i), ""));
}

static json_t *write_words(const void *value)
{
	const struct words *words = value;
	json_t *array = json_array();

	for (size_t i = 0; i < words->count; i++)
		json_array_append_new(array, doc_new_text(words->items[i]));
	return array;
}

static void free_words(void *value)
{
	words_free(value);
}

const struct schema schema_count = { sizeof(uint64_t), .read = read_count, write_count };
const struct schema schema_int = { sizeof(int), .read = read_int, write_int };
const struct schema schema_number = { sizeof(double), .read = read_number, write_number };
const struct schema schema_real = { sizeof(double), .read = read_number, write_real };
const struct schema schema_flag = { sizeof(bool), .read = read_flag, write_flag };
const struct schema schema_text = { sizeof(char *), .read = read_text, write_text, free_pointer };
const struct schema schema_borrowed_text = { sizeof(char *), .write = write_text };
const struct schema schema_json = { sizeof(json_t *), .read = read_json, write_json, free_json };
const struct schema schema_words = { sizeof(struct words), .read = read_words, write_words,
	                             free_words };
#define SCHEMA_OWNER struct numbers
const struct schema schema_numbers = SCHEMA(FIELD_LIST("", items, count, schema_number));
#undef SCHEMA_OWNER

/* The length of a list, or of a pointer as a list of at most one. */
static size_t length_of(const struct field *field, const char *owner)
{
	if (field->shape == SHAPE_LIST)
		return *(const size_t *)(owner + field->count_offset);
	return *(void *const *)(owner + field->offset) != NULL;
}

void *field_items(const struct field *field, void *owner, size_t *count)
{
	void *member = (char *)owner + field->offset;

	*count = field->shape == SHAPE_VALUE ? 1 : length_of(field, owner);
	return field->shape == SHAPE_VALUE ? member : *(void **)member;
}

static void read_field(const struct field *field, const json_t *json, char *owner)
{
	char **items = (char **)(owner + field->offset);

	assert(field->size == field->schema->size);
	if (field->is_conditional && json)
		*(bool *)(owner + field->condition_offset) = true;
	if (field->shape == SHAPE_VALUE) {
		schema_read(field->schema, json, owner + field->offset);
	} else if (field->shape == SHAPE_LIST) {
		size_t *count = (size_t *)(owner + field->count_offset);

		/* Grown as APPEND does, so that more can be appended. */
		for (; *count < json_array_size(json); ++*count) {
			*items = array_grow(*items, *count, field->size);
			schema_read(field->schema, json_array_get(json, *count),
			            *items + *count * field->size);
		}
	} else if (json && !json_is_null(json)) {
		*items = xcalloc(1, field->size);
		schema_read(field->schema, json, *items);
	}
}

void schema_read(const struct schema *schema, const json_t *json, void *value)
{
	memset(value, 0, schema->size);
	if (schema->read)
		schema->read(json, value);
	for (size_t i = 0; i < schema->name_count; i++)
		if (schema->names[i] && text_equal(schema->names[i], doc_text(json, "")))
			*(int *)value = (int)i;
	for (const struct field *field = schema->fields; field && field->key; field++)
		read_field(field, doc_get(json, field->key), value);
}

static json_t *write_field(const struct field *field, const char *owner)
{
	const char *const *items = (const char *const *)(owner + field->offset);
	json_t *array;

	if (field->shape == SHAPE_VALUE)
		return schema_write(field->schema, owner + field->offset);
	if (field->shape == SHAPE_POINTER)
		return *items ? schema_write(field->schema, *items) : json_null();
	array = json_array();
	for (size_t i = 0; i < length_of(field, owner); i++)
		json_array_append_new(array, schema_write(field->schema, *items + i * field->size));
	return array;
}

static bool is_empty(const struct field *field, const json_t *json)
{
	const struct schema *plain = field->shape == SHAPE_VALUE ? field->schema : NULL;

	if (field->shape == SHAPE_LIST || plain == &schema_words || plain == &schema_numbers)
		return !json_array_size(json);
	if (plain == &schema_count)
		return !json_integer_value(json);
	return plain == &schema_flag ? json_is_false(json) : json_is_null(json);
}

static bool is_left_out(const struct field *field, const char *owner, const json_t *json)
{
	if (field->is_conditional)
		return !*(const bool *)(owner + field->condition_offset);
	return field->optional && is_empty(field, json);
}

static void set_path(json_t *object, const char *path, json_t *json)
{
	auto_free char *keys = xstrdup(path);
	char *rest = keys, *key = strsep(&rest, ".");

	for (; rest; key = strsep(&rest, "."))
		object = doc_object(object, key);
	json_object_set(object, key, json);
}

json_t *schema_write(const struct schema *schema, const void *value)
{
	auto_json json_t *object = NULL;

	if (schema->write)
		return schema->write(value);
	if (schema->names)
		return write_text(&schema->names[*(const int *)value]);
	object = json_object();
	for (const struct field *field = schema->fields; field->key; field++) {
		auto_json json_t *json = write_field(field, value);

		if (is_left_out(field, value, json))
			continue;
		if (*field->key)
			set_path(object, field->key, json);
		else if (json_is_array(json))
			return TAKE(json);
		else
			json_object_update(object, json);
	}
	return TAKE(object);
}

void schema_copy(const struct schema *schema, const void *from, void *to)
{
	auto_json json_t *json = schema_write(schema, from);

	schema_read(schema, json, to);
}

void *schema_clone(const struct schema *schema, const void *value)
{
	void *clone = value ? xcalloc(1, schema->size) : NULL;

	if (clone)
		schema_copy(schema, value, clone);
	return clone;
}

void schema_free(const struct schema *schema, void *value)
{
	if (schema->free)
		schema->free(value);
	for (const struct field *field = schema->fields; field && field->key; field++) {
		void *member = (char *)value + field->offset;

		if (field->shape == SHAPE_VALUE) {
			schema_free(field->schema, member);
			continue;
		}
		for (size_t i = 0; i < length_of(field, value); i++)
			schema_free(field->schema, *(char **)member + i * field->size);
		free_pointer(member);
	}
	memset(value, 0, schema->size);
}
