#include "base/schema.h"
#include "ci/unit/support.h"

enum colour {
	COLOUR_UNKNOWN,
	COLOUR_RED
};

struct part {
	int id;
	double size;
};

struct whole {
	uint64_t count;
	double share;
	bool is_on;
	char *name;
	enum colour colour;
	struct words tags;
	struct numbers values;
	json_t *settings;
	struct part beside, *spare, *parts;
	size_t part_count;
	double margin;
	bool has_margin;
};

static const char *const colour_names[] = { [COLOUR_RED] = "red" };
static const struct schema colour_schema = SCHEMA_ENUM(colour_names);
#define SCHEMA_OWNER struct part
static const struct schema part_schema = SCHEMA(FIELD(id), FIELD(size, .optional = true));
#undef SCHEMA_OWNER
#define SCHEMA_OWNER struct whole
static const struct schema whole_schema =
	SCHEMA(FIELD(count, .optional = true), FIELD_AS("inner.share", share), FIELD(is_on),
               FIELD(name), FIELD_OF("colour", colour, colour_schema), FIELD(tags), FIELD(values),
               FIELD(settings, .optional = true), FIELD_OF("", beside, part_schema),
               FIELD_POINTER("spare", spare, part_schema, .optional = true),
               FIELD_LIST("parts", parts, part_count, part_schema, .optional = true),
               FIELD(margin, WHEN(has_margin)));
#undef SCHEMA_OWNER

static void assert_written_as(struct whole *whole, const char *text)
{
	auto_json json_t *written = schema_write(&whole_schema, whole);
	auto_json json_t *expected = json_loads(text, 0, NULL);

	assert_true(json_equal(written, expected));
	schema_free(&whole_schema, whole);
}

TEST(every_kind_of_field_comes_back)
{
	const char *text = "{\"count\": 3, \"inner\": {\"share\": 0.5}, \"is_on\": true, "
			   "\"name\": \"a\", \"colour\": \"red\", \"tags\": [\"x\"], "
			   "\"values\": [1, null], \"settings\": {\"k\": 1}, \"id\": -1, "
			   "\"spare\": {\"id\": 2, \"size\": 0}, \"parts\": [{\"id\": 4}]}";
	auto_json json_t *json = json_loads(text, 0, NULL);
	struct whole whole;

	schema_read(&whole_schema, json, &whole);
	assert_int_equal(whole.colour, COLOUR_RED);
	assert_int_equal(whole.beside.id, -1);
	assert_int_equal(whole.parts[0].id, 4);
	assert_true(isnan(whole.values.items[1]));
	assert_written_as(&whole, text);
}

TEST(what_is_absent_or_mistyped_is_missing)
{
	auto_json json_t *json = json_pack("{sssisi}", "colour", "blue", "name", 1, "parts", 2);
	struct whole whole;

	schema_read(&whole_schema, json, &whole);
	assert_true(isnan(whole.share));
	assert_written_as(&whole,
	                  "{\"inner\": {\"share\": null}, \"is_on\": false, \"name\": null, "
	                  "\"colour\": null, \"tags\": [], \"values\": [], \"id\": 0}");
}

TEST(a_null_or_empty_value_is_not_an_absent_one)
{
	auto_json json_t *json = json_pack("{sns[]}", "margin", "settings");
	auto_json json_t *written = NULL;
	struct whole whole, copy;

	schema_read(&whole_schema, json, &whole);
	schema_copy(&whole_schema, &whole, &copy);
	schema_free(&whole_schema, &whole);
	written = schema_write(&whole_schema, &copy);
	assert_true(json_is_null(doc_get(written, "margin")));
	assert_true(json_is_array(doc_get(written, "settings")));
	schema_free(&whole_schema, &copy);
}

RUN_TESTS(cmocka_unit_test(a_null_or_empty_value_is_not_an_absent_one),
          cmocka_unit_test(every_kind_of_field_comes_back),
          cmocka_unit_test(what_is_absent_or_mistyped_is_missing))
