/*
 * Made-up requests. Some conversations are open at a time, and each request is the next turn of one
 * of them: its whole history, and some new blocks. Each starts with one of a few system prompts.
 */
#pragma once

#include "base/schema.h"
#include "workloads/streams/requests/requests.h"

/* A conversation ends at the latest when it has this many blocks. */
#define CONVERSATION_BLOCKS_MAX 256

struct conversations_spec {
	uint64_t seed;
	uint64_t open; /* conversations at a time */
	uint64_t prompts, prompt_blocks;
	double turns, turn_blocks; /* means; both are geometric */
	double requests_per_s;
};

extern const struct schema conversations_spec_schema;
/* Its spec is a conversations_spec. */
extern const struct stream_type conversations_stream;
