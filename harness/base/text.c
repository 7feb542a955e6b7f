#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *text_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

char *text_flatten(char *text)
{
	for (char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = ' ';
	return text;
}

void text_set(char **text, const char *format, ...)
{
	auto_free char *earlier = *text;

	*text = FORMATTED(format);
}

void text_append(char **text, const char *separator, const char *format, ...)
{
	auto_free char *old = *text;
	auto_free char *part = FORMATTED(format);

	*text = old ? xasprintf("%s%s%s", old, separator, part) : TAKE(part);
}

char *text_shell_quote(const char *text)
{
	char *quoted, *end;
	bool plain = *text;

	for (const char *c = text; *c; c++)
		plain = plain && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c));
	if (plain)
		return xstrdup(text);

	end = quoted = xcalloc(4 * strlen(text) + 3, 1);
	*end++ = '\'';
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *text;
	}
	*end = '\'';
	return quoted;
}

void words_take(struct words *words, char *text)
{
	words->items = must(reallocarray(words->items, words->count + 2, sizeof(char *)));
	words->items[words->count++] = text;
	words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *format, ...)
{
	words_take(words, FORMATTED(format));
}

void words_add_once(struct words *words, const char *format, ...)
{
	auto_free char *text = FORMATTED(format);

	for_each(word, words->items, words->count)
		if (text_equal(*word, text))
			return;
	words_add(words, "%s", text);
}

void words_add_texts(struct words *words, const char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (texts[i])
			words_add(words, "%s", texts[i]);
}

void words_extend(struct words *words, const struct words *more)
{
	words_add_texts(words, (const char *const *)more->items, more->count);
}

void words_split(struct words *words, const char *text, char separator)
{
	auto_free char *copy = xstrdup(text);
	const char separators[] = { separator, '\0' };

	for (char *rest = copy; rest;)
		words_add(words, "%s", text_trim(strsep(&rest, separators)));
}

bool words_contain(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (text_equal_nocase(words->items[i], word))
			return true;
	return false;
}

char *words_join(const struct words *words, const char *separator)
{
	size_t size = 1;
	char *text, *end;

	for (size_t i = 0; i < words->count; i++)
		size += strlen(words->items[i]) + strlen(separator);
	end = text = xcalloc(size, 1);
	for (size_t i = 0; i < words->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), words->items[i]);
	return text;
}

char *words_join_first(const struct words *words, const char *separator, size_t most)
{
	char *text =
		words_join(&(struct words){ words->items, MIN(words->count, most) }, separator);

	if (words->count > most)
		text_append(&text, " ", "and %zu more", words->count - most);
	return text;
}

char *words_shell_command(const struct words *words)
{
	auto_words struct words quoted = { 0 };

	for (size_t i = 0; i < words->count; i++) {
		auto_free char *word = text_shell_quote(words->items[i]);

		words_add(&quoted, "%s", word);
	}
	return words_join(&quoted, " ");
}

size_t text_edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	auto_free size_t *row = xcalloc(length + 1, sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differ =
				tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
			size_t best = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

const char *words_nearest(const struct words *words, const char *text)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for (size_t i = 0; i < words->count; i++) {
		size_t distance = text_edit_distance(text, words->items[i]);
		bool is_alike = 2 * distance <= strlen(text) + 1 || strstr(words->items[i], text);

		if (is_alike && distance < least) {
			least = distance;
			nearest = words->items[i];
		}
	}
	return nearest;
}

void words_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->items[i]);
	free(words->items);
	*words = (struct words){ 0 };
}
