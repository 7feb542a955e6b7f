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
/* Each adds a line for each message, and frees the grouping. "a, b and 2 more: message." */
void grouping_finish_as_notes(struct grouping *grouping, size_t most, struct words *lines);
/* "message. Applies to a; b and 2 more." */
void grouping_finish_as_warnings(struct grouping *grouping, struct words *lines);
