/*
 * The workload seam. A type is the supervisor's half: it turns settings into a resolved spec. An
 * engine is the worker's half: it carries the spec out. Neither prints or changes the system.
 */
#pragma once

#include "base/clock.h"
#include "base/histogram.h"
#include "base/option.h"

/* What a profile's relative values refer to. */
struct workload_context {
	uint64_t seed;
	uint64_t memory_bytes; /* both tiers together */
	uint64_t cores;
};

/* What one step asks of memory, for estimating a run's time and writes. */
struct workload_step {
	double lookups, lookup_bytes;
	double swapped_bytes; /* that it pages out itself, even with memory to spare */
	bool writes;
};

struct workload_type {
	const char *name, *help;
	const struct option_row *options;
	size_t options_size;
	bool needs_slow_tier, needs_swap;
	/*
	 * Fills `spec` from the parsed options; `settings` is for blaming a line. Every spec has
	 * "bytes", "threads", and "data": all that the checksum depends on, and nothing else.
	 * It may have "rate", in steps a second, and "paths", which are no part of its identity.
	 */
	int (*resolve)(const void *options, const struct settings *settings,
	               const struct workload_context *context, json_t *spec, struct error *err);
	struct workload_step (*describe_step)(const json_t *spec);
};

#define WORKLOAD_THREADS_MAX 4096
#define WORKLOAD_UNWATCHED_MAX_NS (30 * NS_PER_S) /* then the worker gives up */

/* What the workload counts, from its first step. Shared, so that sampling needs no message. */
struct workload_progress {
	_Atomic uint64_t steps, lookups, app_write_bytes, ingest_bytes;
	_Atomic uint64_t moved_down_bytes,
		moved_up_bytes;       /* explicit moves that changed a page's node */
	_Atomic uint64_t swept_bytes; /* filled, and later checksummed */
	_Atomic uint64_t
		pulses; /* for the watchdog: rises in any long work that counts nothing else */
	_Atomic uint64_t watched_ns; /* when the supervisor last checked its guards */
	_Atomic uint64_t paused_ns;
	_Atomic double pause_share; /* set by the supervisor: rest for this share of the time */
	_Atomic bool stop;          /* set by the supervisor: end the run after this step */
};

/* An engine fills "address" and "bytes" of `facts`, and whatever else the record should keep. */
struct workload_engine {
	const struct workload_type *type;
	/* Allocates and fills. `job` is described in channel.h. */
	int (*prepare)(void **state, const json_t *job, struct workload_progress *progress,
	               json_t *facts, struct error *err);
	/* Runs the next step, and adds all but the step itself to the progress. */
	int (*step)(void *state, uint64_t step, struct error *err);
	/* Moves the access times sampled since the last call into `access_ns`. */
	void (*drain)(void *state, struct histogram *access_ns);
	/* Fills "checksum" and whatever else is known at the end, and releases the state. */
	int (*finish)(void *state, uint64_t steps, json_t *facts, struct error *err);
};

/* `types` is NULL-terminated. The first is the default. */
int workload_type_of(const struct workload_type *const *types, const struct settings *settings,
                     const struct workload_type **type, struct error *err);

/*
 * Checks the settings and, given a context, resolves them into a new spec, which also gets "type",
 * "workload_id" and "data_id".
 */
int workload_resolve(const struct workload_type *type, const struct settings *settings,
                     const struct workload_context *context, json_t **spec, struct error *err);

/* The first row of every type's options. The struct starts with a `char *type`. */
#define WORKLOAD_TYPE_OPTION(name)                                                                 \
	{                                                                                          \
		"type", OPTION_TEXT, 0, name, .help = "Which workload this is"                     \
	}
