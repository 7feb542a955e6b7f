/* Gives a policy's controllers their readings, and carries out what they decide. */
#pragma once

#include "mechanisms/throttle.h"
#include "run/plan/nodes.h"
#include "sys/devices/drive.h"
#include "sys/memory/damon.h"

struct steering {
	/* The caller sets these. */
	const struct policy *policy;
	const char *cgroup;
	const struct storage *storage;
	struct workload_progress *progress;
	const struct node_choice *nodes;
	struct journal *journal;

	uint64_t tmo_ns, reclaim_due_bytes, reclaim_asked_bytes;
	double stall_us;
	uint64_t throttle_ns;
	struct block_counts block;
	struct throttle throttle;
	struct damon_request damon; /* it has routes while it runs */
	uint64_t damon_up_bytes, damon_down_bytes;
	uint64_t cpu_ns; /* the policy's cost, not the collectors' */
};

/* Call this ten times a second while the worker trains. */
int steering_tick(struct steering *steering, struct error *err);
/* Call this before a reading. It waits for DAMON, so the collectors must come after it. */
int steering_refresh(struct steering *steering, struct error *err);
/* Ends what would go on acting by itself. */
void steering_stop(struct steering *steering);
/* Adds the running totals of its decisions to a reading, as "control". */
void steering_read(const struct steering *steering, json_t *reading);
