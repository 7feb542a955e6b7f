/* Gathers the subjects that share a message, so that a page says it once. */
#pragma once

#include "base/text.h"

struct shared_message {
	char *text;
	struct words subjects;
};

/* In the order that they were first given. Zeroed is empty. */
struct grouping {
	struct shared_message *messages;
	size_t count;
};

PRINTF(3)
void grouping_add(struct grouping *grouping, const char *message, const char *subject, ...);
/* Adds "a, b and 2 more: message." for each, with `most` subjects at most, and frees the grouping.
 */
void grouping_finish(struct grouping *grouping, const char *separator, size_t most,
                     struct words *lines);
