/* What a program may tell tierbench, a line at a time. docs/topics/protocol.md describes it. */
#pragma once

#include "base/error.h"

#define PROTOCOL_LINE_MAX 1024

enum message_kind {
	MESSAGE_BLANK,
	MESSAGE_BEGIN,
	MESSAGE_END,
	MESSAGE_STEP,
	MESSAGE_METRIC,
};

enum step_field {
	STEP_NS,
	STEP_WRITE_BYTES,
	STEP_LOOKUPS,
	STEP_FIELDS,
};

struct message {
	enum message_kind kind;
	bool has[STEP_FIELDS];
	uint64_t values[STEP_FIELDS];
	char pairs[PROTOCOL_LINE_MAX + 1]; /* what follows "metric" */
};

/* `line` has no newline. */
int protocol_parse(const char *line, struct message *message, struct error *err);
