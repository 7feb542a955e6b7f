/* The KV cache workload's own part of a spec. */
#pragma once

#include "model/workload_spec.h"
#include "workloads/streams/requests/conversations.h"
#include "workloads/streams/requests/request_trace.h"

/* Entries are numbered in 32 bits, and a few numbers are spare. */
#define KV_BLOCKS_MAX (UINT64_C(1) << 31)
#define KV_SIZE_SHARE_DEFAULT 0.9

struct kv_spec {
	uint64_t block_bytes; /* after any scale */
	uint64_t block_tokens, cache_blocks;
	double scale;          /* real blocks are this many times as large */
	double size_share;     /* of the tiers, if that is how its size was given; or NAN */
	uint64_t memory_bytes; /* of those tiers */
	double pace;           /* times the requests' own; NAN for as fast as possible */

	/* It has a trace, or else conversations. */
	char *trace_path;
	struct request_survey *trace;
	struct conversations_spec *conversations;

	/* The inputs of kv_modelled_wait_ns. */
	double prefill_tokens_per_s;
	uint64_t fast_bytes_per_s, slow_bytes_per_s;

	struct stream_shape shape; /* not in the JSON */
};

extern const struct schema kv_spec_schema;

/* Fails if it is from a stored result that is damaged. Call kv_spec_free() even then. */
int kv_spec_read(struct kv_spec *spec, const struct workload_spec *workload, struct error *err);
void kv_spec_free(struct kv_spec *spec);
/* Its stream, not yet open. */
struct stream kv_stream(const struct kv_spec *spec);
