#include "base/sieve.h"

#include <string.h>

#define DEPTH_MAX 16
#define KEY_MAX 64

static const char *after_string(const char *at)
{
	for (at++; *at && *at != '"'; at++)
		at += *at == '\\' && at[1];
	return at + (*at != '\0');
}

static const char *after_container(const char *at)
{
	size_t depth = 0;

	do {
		at += strcspn(at, "\"[]{}");
		if (*at == '"')
			at = after_string(at);
		else if (*at)
			depth += strchr("[{", *at++) ? 1 : SIZE_MAX;
	} while (depth && *at);
	return at;
}

void sieve_json(char *text, sieve_filter *is_wanted, const void *context)
{
	char parents[DEPTH_MAX][KEY_MAX] = { "" }, key[KEY_MAX] = "", *to = text;
	size_t depth = 0;

	for (const char *at = text, *end; *at; at = end) {
		end = *at == '"' ? after_string(at) : at + 1;
		if (*at == '"') {
			size_t length = MIN((size_t)MAX(end - at - 2, 0), KEY_MAX - 1);

			memcpy(key, at + 1, length);
			key[length] = '\0';
		} else if (*at == '{' || *at == '[') {
			const char *after = *key && depth < DEPTH_MAX &&
			                                    !is_wanted(context, parents[depth], key)
			                            ? after_container(at)
			                            : at;

			if (after - at >= 4) {
				to = mempcpy(to, "null", 4);
				end = after;
				*key = '\0';
				continue;
			}
			if (++depth < DEPTH_MAX)
				memcpy(parents[depth], key, KEY_MAX);
			*key = '\0';
		} else if (*at == '}' || *at == ']' || *at == ',') {
			depth -= depth && *at != ',';
			*key = '\0';
		}
		memmove(to, at, (size_t)(end - at));
		to += end - at;
	}
	*to = '\0';
}
