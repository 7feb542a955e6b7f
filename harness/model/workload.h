/*
 * The workload seam. A type is the supervisor's half: it turns settings into a resolved spec. An
 * engine (workload_engine.h) is the worker's half. workloads/types.h lists them.
 */
#pragma once

#include "model/workload_progress.h"
#include "model/workload_spec.h"

/* What a profile's relative values refer to. */
struct workload_context {
	uint64_t seed;
	uint64_t memory_bytes; /* fast and slow together; for a probe, what is free on its node */
	uint64_t cores;        /* of the run; for a probe, of its node */
	uint64_t cache_bytes, huge_page_bytes;
	/* If a probe's memory_bytes are an earlier run's, what its node has free now; or 0. */
	uint64_t free_now_bytes;
	uint64_t window_ns; /* run.duration, or 0 */
};

/* Whether a workload makes a cell for each pair of CPU node and memory node. */
enum pairing {
	PAIRING_NONE,
	PAIRING_ANY,
	PAIRING_DISTINCT,
};

struct workload_type {
	const char *name, *help;
	const struct option_row *options;
	size_t options_size;
	bool needs_slow_tier, needs_swap;
	bool is_probe; /* it measures the hardware, not a policy */
	enum pairing pairing;
	bool has_rows; /* in a store, so that it can take hints, a segment and an accelerator */
	/* Its size is its room and not its work: it must fit, and runs of two sizes can be
	 * compared. */
	bool is_cache;
	bool is_foreign; /* someone else's program, which sets its own pace */
	/*
	 * Fills the common part of `spec` from the parsed options, with strings on the heap, and
	 * adds its own by workload_spec_add(). All that a checksum depends on goes under "data",
	 * and places on this machine go under "paths". `settings` is for blaming a line.
	 */
	int (*resolve)(const void *options, const struct settings *settings,
	               const struct workload_context *context, struct workload_spec *spec,
	               struct error *err);
};

/* The accelerator's cache has sets of this many rows, each with a tag of at most this size. */
#define WORKLOAD_CACHE_WAYS 16
#define WORKLOAD_CACHE_TAG_BYTES 32

#define WORKLOAD_THREADS_MAX 4096

/* `types` is NULL-terminated. The first is the default. */
int workload_type_of(const struct workload_type *const *types, const struct settings *settings,
                     const struct workload_type **type, struct error *err);

/* Checks the settings and, given a context, resolves them. After a failure there is no spec. */
int workload_spec_resolve(const struct workload_type *type, const struct settings *settings,
                          const struct workload_context *context, struct workload_spec *spec,
                          struct error *err);

/* A key that would silently do nothing is a mistake, unless a sweep of `needed` gives it a turn. */
int workload_check_effect(const struct settings *settings, const char *key, bool has_effect,
                          const char *needed, struct error *err);

/* The first row of every type's options. The struct starts with a `char *type`. */
#define WORKLOAD_TYPE_OPTION(name)                                                                 \
	{                                                                                          \
		"type", OPTION_TEXT, 0, name,                                                      \
			.help = "The kind of workload; see 'tierbench list workloads'"             \
	}
