/* The keys that give a workload input batches, and how they resolve. */
#pragma once

#include "model/workload.h"

#define INPUT_DEPTH_MAX 1024
#define INPUT_QUEUE_MAX 1024

struct input_options {
	uint64_t payload_bytes, depth, file_bytes, block_bytes, queue;
	char *path, *address;
	int from_tcp, pinned, to_slow;
};

/* Rows of an option table whose struct has a `struct input_options` at the offset `base`. */
/* clang-format off */
#define INPUT_AT(base, field) ((base) + offsetof(struct input_options, field))
#define INPUT_OPTIONS(base) \
	{ "payload", OPTION_BYTES, INPUT_AT(base, payload_bytes), .max = 1024.0 * GIB, \
	  .help = "Input that is loaded for each step while those before it train. Default, or 0: none" }, \
	{ "depth", OPTION_COUNT, INPUT_AT(base, depth), "2", .min = 1, .max = INPUT_DEPTH_MAX, \
	  .help = "Buffers of that size; 2 is double buffering, and 1 is no overlap" }, \
	{ "pinned", OPTION_CHOICE, INPUT_AT(base, pinned), "no", .choices = "no, yes", \
	  .help = "The buffers are locked, so that reclaim neither demotes nor swaps them" }, \
	{ "input_to", OPTION_CHOICE, INPUT_AT(base, to_slow), "fast", .choices = "fast, slow", \
	  .help = "slow is direct ingest: the buffers are bound to that tier. Otherwise they only start in fast" }, \
	{ "input_from", OPTION_CHOICE, INPUT_AT(base, from_tcp), "file", .choices = "file, tcp", \
	  .help = "file is read with O_DIRECT, over and over" }, \
	{ "input_path", OPTION_TEXT, INPUT_AT(base, path), .rival = "input_size", \
	  .help = "A file of your own, which is only read. Default: each trial makes one under tiers.ssd" }, \
	{ "input_size", OPTION_BYTES, INPUT_AT(base, file_bytes), .min = 1, .rival = "input_path", \
	  .help = "The size of the one that it makes. Default: 16 batches, or as many as fit 1GiB" }, \
	{ "input_block", OPTION_BYTES, INPUT_AT(base, block_bytes), "256KiB", .min = 4 * KIB, .max = GIB, \
	  .help = "The size of a read from the file" }, \
	{ "input_queue", OPTION_COUNT, INPUT_AT(base, queue), "8", .min = 1, .max = INPUT_QUEUE_MAX, \
	  .help = "How many are in flight" }, \
	{ "input_address", OPTION_TEXT, INPUT_AT(base, address), \
	  .help = "For tcp: HOST:PORT of a server that sends a stream. Default: a thread of the worker, on loopback" }
/* clang-format on */

enum input_origin {
	INPUT_FROM_FILE,
	INPUT_FROM_TCP,
};

enum input_tier {
	INPUT_TO_FAST,
	INPUT_TO_SLOW,
};

/* The input's part of a spec. */
struct input_spec {
	enum input_origin from;
	enum input_tier to;
	uint64_t payload_bytes, depth;
	bool pinned, needs_slow_tier;
	uint64_t block_bytes, queue, file_batches; /* of a file */
	char *path, *host, *port;                  /* of the user's own file or server, or NULL */
};

extern const struct schema input_spec_schema;

/* Adds that part to a spec, with the memory and the file that it needs; or nothing. */
int input_resolve(const struct input_options *given, const struct settings *settings,
                  struct workload_spec *spec, struct error *err);
void input_spec_free(struct input_spec *input);
