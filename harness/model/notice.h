/* Things that are wrong with a host, or that can bend its figures, each with what to do about it.
 */
#pragma once

#include "base/schema.h"

struct notice {
	char *message, *remedy;
};

struct notices {
	struct notice *items;
	size_t count;
};

extern const struct schema notices_schema;

/* `notices` may be NULL. */
PRINTF(3) void notice_add(struct notices *notices, const char *remedy, const char *format, ...);
void notices_free(struct notices *notices);
