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
	  .help = "The size of the input batch for each step, which is loaded while earlier steps run. Default: 0, for no input" }, \
	{ "depth", OPTION_COUNT, INPUT_AT(base, depth), "2", .min = 1, .max = INPUT_DEPTH_MAX, \
	  .help = "The number of input buffers. 2 is double buffering; with 1, loading and training do not overlap" }, \
	{ "pinned", OPTION_CHOICE, INPUT_AT(base, pinned), "no", .choices = "no, yes", \
	  .help = "Whether to lock the input buffers, so that reclaim cannot demote or swap them" }, \
	{ "input_to", OPTION_CHOICE, INPUT_AT(base, to_slow), "fast", .choices = "fast, slow", \
	  .help = "The tier that receives input. slow binds the buffers to the slow tier " \
	          "(direct ingest). fast only starts them in the fast tier" }, \
	{ "input_from", OPTION_CHOICE, INPUT_AT(base, from_tcp), "file", .choices = "file, tcp", \
	  .help = "Where input comes from: a file, which is read repeatedly with O_DIRECT, or a TCP connection" }, \
	{ "input_path", OPTION_TEXT, INPUT_AT(base, path), .rival = "input_size", \
	  .help = "Your own input file, which is never written. Default: each trial creates one under tiers.ssd" }, \
	{ "input_size", OPTION_BYTES, INPUT_AT(base, file_bytes), .min = 1, .rival = "input_path", \
	  .help = "The size of the input file that a trial creates. Default: 16 batches, or as many as fit in 1GiB" }, \
	{ "input_block", OPTION_BYTES, INPUT_AT(base, block_bytes), "256KiB", .min = 4 * KIB, .max = GIB, \
	  .help = "The size of each read from the input file" }, \
	{ "input_queue", OPTION_COUNT, INPUT_AT(base, queue), "8", .min = 1, .max = INPUT_QUEUE_MAX, \
	  .help = "The number of reads from the input file that are in flight at once" }, \
	{ "input_address", OPTION_TEXT, INPUT_AT(base, address), \
	  .help = "For tcp: the HOST:PORT of a server that sends a stream of bytes. " \
	          "Default: a thread in the worker sends it over loopback" }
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
