/* Strings and lists of strings. */
#pragma once

#include <string.h>
#include <strings.h>

#include "base/util.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_equal_nocase(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

/* For texts that may be NULL, which is the same only as NULL, and is copied as NULL. */
static inline bool text_same(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

static inline char *text_copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* What follows the last slash, or all of it. */
const char *text_last_part(const char *path);

/* These two work in place. Flattening turns control characters into spaces. */
char *text_trim(char *text);
char *text_flatten(char *text);

/* Replaces a heap string, which may be NULL, and may be among the arguments. */
PRINTF(2) void text_set(char **text, const char *format, ...);
/* Appends to a heap string, which may be NULL. A separator goes only between two parts. */
PRINTF(3) void text_append(char **text, const char *separator, const char *format, ...);

/* The text as one word of a shell command. The caller frees it. */
char *text_shell_quote(const char *text);
/* How many characters must be added, removed or replaced to turn a into b, ignoring case. */
size_t text_edit_distance(const char *a, const char *b);

/* Cuts a buffer into its non-empty lines, destroying it. */
#define for_each_line(line, buffer)                                                                \
	for (char *line##_rest, *(line) = strtok_r(buffer, "\n", &line##_rest); (line);            \
	     (line) = strtok_r(NULL, "\n", &line##_rest))

/* Owned strings, NULL-terminated once there are any, so that they can serve as an argv. */
struct words {
	char **items;
	size_t count;
};

/* The words then own the text, and will free it. */
void words_take(struct words *words, char *text);
PRINTF(2) void words_add(struct words *words, const char *format, ...);
/* The same, unless exactly that text is there already. */
PRINTF(2) void words_add_once(struct words *words, const char *format, ...);
/* Adds each of the texts that is not NULL: WORDS_ADD(&argv, "rm", forces ? "-f" : NULL, path). */
#define WORDS_ADD(words, ...) words_add_texts(words, TEXTS(__VA_ARGS__))
/* Two arguments: an array of the texts, and its length. */
#define TEXTS(...) (const char *[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ }))
void words_add_texts(struct words *words, const char *const *texts, size_t count);
void words_extend(struct words *words, const struct words *more);
/* Adds each trimmed part of the text, empty ones included. */
void words_split(struct words *words, const char *text, char separator);
/* In any letter case. */
bool words_contain(const struct words *words, const char *word);
char *words_join(const struct words *words, const char *separator);
/* The first `most` of them, and a count of any others: "a, b and 4 more". */
char *words_join_first(const struct words *words, const char *separator, size_t most);
char *words_shell_command(const struct words *words);
/* The word that the text most resembles, or NULL if it resembles none. */
const char *words_nearest(const struct words *words, const char *text);
void words_free(struct words *words);

#define auto_words CLEANUP(words_free)
