/* Memory that the worker shares with the supervisor, so that sampling needs no message. */
#pragma once

#include "base/clock.h"
#include "base/doc.h"
#include "base/error.h"

#define WORKLOAD_UNWATCHED_MAX_NS (30 * NS_PER_S) /* then the worker gives up */
#define WORKLOAD_TALLIES_MAX 64
#define WORKLOAD_TALLY_NAME_BYTES 48

/* Counts are from the first step. */
struct workload_progress {
	_Atomic uint64_t steps, lookups, app_write_bytes, ingest_bytes;
	/* Explicit moves that changed a page's node. */
	_Atomic uint64_t moved_down_bytes, moved_up_bytes;
	_Atomic uint64_t tallies[WORKLOAD_TALLIES_MAX], tally_count;
	char tally_names[WORKLOAD_TALLIES_MAX][WORKLOAD_TALLY_NAME_BYTES];
	_Atomic uint64_t swept_bytes; /* filled, and later checksummed */
	/* For the watchdog: rises in any long work that counts nothing else. */
	_Atomic uint64_t pulses;
	_Atomic uint64_t watched_ns; /* when the supervisor last checked its guards */
	_Atomic uint64_t paused_ns;
	_Atomic double pause_share; /* set by the supervisor: rest for this share of the time */
	_Atomic bool stop;          /* set by the supervisor: end the run after this step */
	_Atomic uint64_t poisoned_address; /* where the worker met a memory error, or 0 */
};

/*
 * A counter that only some workloads or stores keep. A reading has it as "work.NAME", unless it is
 * 0. The same name gives the same counter. Ask on one thread, and keep the answer.
 */
_Atomic uint64_t *workload_tally(struct workload_progress *progress, const char *name);

/* Fills the "work" of a reading. */
void workload_progress_to_json(const struct workload_progress *progress, json_t *work);
/* A sign of life, as a callback whose context is the progress. */
int workload_pulse(void *context, struct error *err);
/* Fails if the supervisor has been away for so long that the worker must give up. */
int workload_check_watched(const struct workload_progress *progress, uint64_t now_ns,
                           struct error *err);
