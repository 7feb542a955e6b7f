/*
 * The workload seam. A type is the supervisor's half: it turns settings into a resolved spec. An
 * engine is the worker's half: it carries the spec out. Neither prints or changes the system.
 */
#pragma once

#include "base/clock.h"
#include "base/histogram.h"
#include "model/workload_spec.h"

/* What a profile's relative values refer to. */
struct workload_context {
	uint64_t seed;
	uint64_t memory_bytes; /* fast and slow together; for a probe, what is free on its node */
	uint64_t cores;        /* of the run; for a probe, of its node */
	uint64_t cache_bytes;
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
	bool is_probe; /* it measures the hardware, not a policy, and has no describe_step() */
	enum pairing pairing;
	bool has_rows;   /* in a store, so that it can take hints, a segment and an accelerator */
	bool is_foreign; /* someone else's program: it sets its own pace, and has no describe_step()
	                  */
	/*
	 * Fills `spec` from the parsed options; `settings` is for blaming a line. Every spec has
	 * "bytes", "threads", and "data": all that the checksum depends on, and nothing else.
	 * It may have "rate", in steps a second; "compute_ns" and "buffer_bytes", the time and
	 * memory that a step takes beside its rows; "file_bytes", to be written under tiers.ssd;
	 * "needs_slow_tier"; "duration_ns", a window of its own; "pageout_bytes", the most that it
	 * puts in swap, if it is a probe; "skip", why it cannot run here; and, as no part of its
	 * identity, "paths", facts of its "node", and lines for the plan to "announce".
	 */
	int (*resolve)(const void *options, const struct settings *settings,
	               const struct workload_context *context, json_t *spec, struct error *err);
	struct workload_step (*describe_step)(const json_t *spec);
};

static inline uint64_t workload_memory_bytes(const json_t *spec)
{
	return doc_count(spec, "bytes") + doc_count(spec, "buffer_bytes");
}

/* The accelerator's cache has sets of this many rows, each with a tag of at most this size. */
#define WORKLOAD_CACHE_WAYS 16
#define WORKLOAD_CACHE_TAG_BYTES 32

#define WORKLOAD_THREADS_MAX 4096
#define WORKLOAD_UNWATCHED_MAX_NS (30 * NS_PER_S) /* then the worker gives up */

/* What only some workloads and stores count. A reading leaves out those that are 0. */
enum tally {
	TALLY_BATCHES,
	TALLY_INPUT_WAIT_NS,
	TALLY_BATCH_STALL_NS,
	TALLY_BATCH_PAGES, /* that were sampled; the next three are parts of it */
	TALLY_BATCH_LANDED_SLOW,

	TALLY_BATCH_DEMOTED,
	TALLY_BATCH_SWAPPED,
	TALLY_CACHE_LOOKUPS,
	TALLY_CACHE_HITS,
	TALLY_CACHE_FILL_BYTES,
	TALLY_CACHE_WRITEBACK_BYTES,
	TALLY_HINT_STEPS,
	TALLY_HINT_STEPS_ON_TIME,
	TALLY_HINT_AHEAD_BYTES,
	TALLY_HINT_COLD_BYTES,
	TALLY_SEGMENT_BYTES,
	TALLY_SEGMENT_FLUSHES,
	TALLY_COPIED_DOWN_BYTES, /* by a store, from one tier to another */
	TALLY_COPIED_UP_BYTES,
	TALLY_STORE_LOOKUPS, /* of the managed store; the last two are its sizes */
	TALLY_STORE_FAST_HITS,
	TALLY_STORE_MISSES,
	TALLY_STORE_READ_BYTES,
	TALLY_STORE_WRITE_BYTES,
	TALLY_STORE_CLEANED_BYTES,
	TALLY_STORE_WAIT_NS,
	TALLY_STORE_SLOTS,
	TALLY_STORE_LOG_BYTES,
	TALLIES,
};

/* What the workload counts, from its first step. Shared, so that sampling needs no message. */
struct workload_progress {
	_Atomic uint64_t steps, lookups, app_write_bytes, ingest_bytes;
	/* Explicit moves that changed a page's node. */
	_Atomic uint64_t moved_down_bytes, moved_up_bytes;
	_Atomic uint64_t tallies[TALLIES];
	_Atomic uint64_t swept_bytes; /* filled, and later checksummed */
	/* For the watchdog: rises in any long work that counts nothing else. */
	_Atomic uint64_t pulses;
	_Atomic uint64_t watched_ns; /* when the supervisor last checked its guards */
	_Atomic uint64_t paused_ns;
	_Atomic double pause_share; /* set by the supervisor: rest for this share of the time */
	_Atomic bool stop;          /* set by the supervisor: end the run after this step */
	_Atomic uint64_t poisoned_address; /* where the worker met a memory error, or 0 */
};

/* Fills the "work" of a reading. */
void workload_progress_to_json(const struct workload_progress *progress, json_t *work);
/* A sign of life, as a callback whose context is the progress. */
int workload_pulse(void *context, struct error *err);
/* Fails if the supervisor has been away for so long that the worker must give up. */
int workload_check_watched(const struct workload_progress *progress, uint64_t now_ns,
                           struct error *err);

/*
 * An engine fills "address" and "bytes" of `facts`, and whatever else the record should keep:
 * "invalid" is why the trial does not count, and "flags" are warnings.
 */
struct workload_engine {
	const struct workload_type *type;
	/* Allocates and fills. `job` is described in channel.h. */
	int (*prepare)(void **state, const json_t *job, struct workload_progress *progress,
	               json_t *facts, struct error *err);
	/* Runs the next step, and adds all but the step itself to the progress. */
	int (*step)(void *state, uint64_t step, struct error *err);
	/* Moves what it measured since the last call into `access_ns`, and a probe's into `reply`.
	 */
	void (*drain)(void *state, struct histogram *access_ns, json_t *reply);
	/* Fills "checksum" and whatever else is known at the end, and releases the state. */
	int (*finish)(void *state, const json_t *order, json_t *facts, struct error *err);

	/* In place of step(), for a foreign workload: answers the order "follow". */
	int (*follow)(void *state, json_t *reply, struct error *err);
	/* May be NULL. Ends what would outlive the worker, if finish() was not reached. */
	void (*abandon)(void *state);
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
		"type", OPTION_TEXT, 0, name, .help = "Which workload this is"                     \
	}
