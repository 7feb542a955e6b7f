/*
 * Shorthand for jansson documents. A path is keys joined by dots; "" is the document itself.
 * A number that is absent reads as NAN and NAN is written as null, so that arithmetic carries
 * "missing" through to the result instead of turning it into zero.
 */
#pragma once

#include <jansson.h>
#include <math.h>

#include "base/util.h"

#define auto_json CLEANUP(json_decrefp)

json_t *doc_get(const json_t *doc, const char *path);
double doc_number(const json_t *doc, const char *path);

/* For fields that are not measurements: absent reads as 0, "" or false. */
uint64_t doc_count(const json_t *doc, const char *path);
uint64_t doc_count_at(const json_t *array, size_t index);
const char *doc_text(const json_t *doc, const char *path);
bool doc_flag(const json_t *doc, const char *path);

json_t *doc_new_number(double value);
/* Bytes that are not UTF-8 become '?'. */
json_t *doc_new_text(const char *text);
/* The same in place, for a path or the like that a page will show. */
char *doc_clean_text(char *text);

void doc_set_number(json_t *object, const char *key, double value);
void doc_set_count(json_t *object, const char *key, uint64_t value);
void doc_add_count(json_t *object, const char *key, uint64_t value);
void doc_set_flag(json_t *object, const char *key, bool value);
PRINTF(3) void doc_set_text(json_t *object, const char *key, const char *format, ...);
/* NULL gives null. */
void doc_set_optional(json_t *object, const char *key, const char *text);
/* Appends a new object to the array `key`, which owns it. */
json_t *doc_append_object(json_t *parent, const char *key);

/* The member `key`, created empty if it is absent. The parent owns it. */
json_t *doc_object(json_t *parent, const char *key);
json_t *doc_array(json_t *parent, const char *key);

/* Sets `key` to 16 hex digits that identify the content of `doc`. */
void doc_set_hash(json_t *object, const char *key, const json_t *doc);

/* An indented or a one-line rendering, with a final newline. The caller frees it. */
char *doc_dump(const json_t *doc, bool indent);
