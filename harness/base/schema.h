/*
 * One table for each struct says what it looks like as JSON. Reading, writing and freeing all
 * follow that table, so a key is spelt once, and the compiler checks every other use of it.
 *
 *	#define SCHEMA_OWNER struct warmup
 *	const struct schema warmup_schema = SCHEMA(FIELD(steps), FIELD_AS("ns", duration_ns));
 *	#undef SCHEMA_OWNER
 *
 * What is absent, null or of another type reads as NAN, 0, false, NULL or an empty list. So give an
 * enum's 0 the meaning that is safe when nothing is known: never "valid" or "pass".
 */
#pragma once

#include "base/doc.h"
#include "base/option.h"

struct schema {
	size_t size;
	/* For a struct: its fields, ended by one that has no key. */
	const struct field *fields;
	/* For an enum: the text of each value. A value whose text is NULL is written as null. */
	const char *const *names;
	size_t name_count;
	/* For anything else. `json` may be NULL, `value` starts zeroed, and free() may be NULL. */
	void (*read)(const json_t *json, void *value);
	json_t *(*write)(const void *value);
	void (*free)(void *value);
};

enum field_shape {
	SHAPE_VALUE,
	SHAPE_POINTER, /* to a value on the heap, or NULL */
	SHAPE_LIST,    /* a heap array, whose length is another member */
};

struct field {
	const char *key; /* keys joined by dots; "" puts a struct's fields beside its owner's */
	const struct schema *schema;
	enum field_shape shape;
	size_t offset, size, count_offset;
	bool optional; /* it is left out when it is NAN, NULL, false, empty or a count of 0 */
	/* Set by WHEN(): the key is there, even as null, exactly when the bool at this offset is.
	 */
	bool is_conditional;
	size_t condition_offset;
};

extern const struct schema schema_count, schema_int, schema_number, schema_flag, schema_text,
	schema_words, schema_numbers;
/* A double that is written with a fraction even where it is whole. */
extern const struct schema schema_real;
/* For data whose keys are not ours to fix, such as a user's settings. It is shared, not copied. */
extern const struct schema schema_json;
/* For a `const char *` that the struct does not own. It is only written: it reads as NULL. */
extern const struct schema schema_borrowed_text;

/* clang-format off */
#define SCHEMA(...) { sizeof(SCHEMA_OWNER), (const struct field[]){ __VA_ARGS__, { 0 } } }
#define SCHEMA_ENUM(texts) { sizeof(int), .names = (texts), .name_count = ARRAY_SIZE(texts) }

#define SCHEMA_MEMBER(member) (((SCHEMA_OWNER *)0)->member)
#define SCHEMA_OF(member) _Generic(SCHEMA_MEMBER(member), \
	uint64_t: &schema_count, int: &schema_int, double: &schema_number, bool: &schema_flag, \
	char *: &schema_text, struct words: &schema_words, struct numbers: &schema_numbers, \
	const char *: &schema_borrowed_text, json_t *: &schema_json)

#define WHEN(flag) .is_conditional = true, .condition_offset = offsetof(SCHEMA_OWNER, flag)

/* Each may end with `.optional = true` or WHEN(flag). The first two know the member's type. */
#define FIELD(member, ...) FIELD_AS(#member, member, __VA_ARGS__)
#define FIELD_AS(key, member, ...) FIELD_OF(key, member, *SCHEMA_OF(member), __VA_ARGS__)
#define FIELD_OF(key, member, schema, ...) { key, &(schema), SHAPE_VALUE, \
	offsetof(SCHEMA_OWNER, member), sizeof(__typeof__(SCHEMA_MEMBER(member))), __VA_ARGS__ }
#define FIELD_POINTER(key, member, schema, ...) { key, &(schema), SHAPE_POINTER, \
	offsetof(SCHEMA_OWNER, member), sizeof(*SCHEMA_MEMBER(member)), __VA_ARGS__ }
#define FIELD_LIST(key, member, count, schema, ...) { key, &(schema), SHAPE_LIST, \
	offsetof(SCHEMA_OWNER, member), sizeof(*SCHEMA_MEMBER(member)), \
	offsetof(SCHEMA_OWNER, count), __VA_ARGS__ }
/* clang-format on */

/* Overwrites all of `value`. With NULL for `json`, it makes one in which everything is missing. */
void schema_read(const struct schema *schema, const json_t *json, void *value);
json_t *schema_write(const struct schema *schema, const void *value);
/* Overwrites all of `to` with the fields of `from` that the schema lists. */
void schema_copy(const struct schema *schema, const void *from, void *to);
/* The same into a new value on the heap. NULL gives NULL. */
void *schema_clone(const struct schema *schema, const void *value);
/* Frees what the value owns, and zeroes it. */
void schema_free(const struct schema *schema, void *value);
/* Where a field's values are in `owner`, and how many it has: one, unless it is a pointer or a
 * list. */
void *field_items(const struct field *field, void *owner, size_t *count);
