/* The conditions that stop a whole run.  */
#pragma once

#include "model/record/values.h"
#include "run/drive_health.h"
#include "run/hold.h"
#include "run/trial/worker_process.h"
#include "run/write_meter.h"

#define GUARDS_MAX 12

/* Tells slow from stuck: anything that the worker counts, or a page that it reads back, is life. */
struct watchdog {
	const struct worker_process *worker; /* NULL unless it has an order to carry out */
	const char *phase;
	uint64_t count, major_faults, alive_ns;
};

struct guard {
	/* The caller sets these. */
	const struct plan *plan;
	const struct hold *hold;
	struct words folders;          /* that must keep some room */
	bool outlasts_signal;          /* the caller ends the window at a signal, and keeps it */
	uint64_t written_before_bytes; /* by the same run, before it was resumed */

	uint64_t start_ns, limit_ns, due_ns[GUARDS_MAX];
	struct write_meter meter;
	struct drive_health health;
	struct watchdog watchdog;

	enum stop_cause tripped;
	struct error why;
};

/* `storage` is what the run writes to, or NULL. Adds to `notices` what cannot be guarded. */
void guard_start(struct guard *guard, const struct storage *storage, struct notices *notices);
void guard_free(struct guard *guard);

/* Call this ten times a second. Once it has failed, it keeps failing in the same way. */
int guard_check(struct guard *guard, struct error *err);
/* Has the next guard_check() include that guard, however lately it was checked. */
void guard_make_due(struct guard *guard, enum stop_cause cause);
/* Checks, whether due or not, just those guards that would spoil a trial that has finished. */
int guard_check_evidence(struct guard *guard, struct error *err);
/* Starts the watchdog afresh or, with NULL, stops it. */
void guard_watch(struct guard *guard, const struct worker_process *worker, const char *phase);

/* To all drives, over the whole run. */
uint64_t guard_written_bytes(struct guard *guard);
/* Why the run was stopped, in its final figures; or NULL. The caller frees it. */
char *guard_reason(struct guard *guard);
