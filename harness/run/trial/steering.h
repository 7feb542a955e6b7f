/* Runs a policy's mechanisms beside the worker, for the length of one trial. */
#pragma once

#include "model/profile/policy.h"

struct steering {
	const struct policy *policy;
	struct mechanism_target target;
	void **states; /* of each of the policy's mechanisms */
	bool has_started;
	uint64_t cpu_ns; /* the policy's cost, not the collectors' */
};

void steering_open(struct steering *steering, const struct policy *policy,
                   struct mechanism_target target);
/* Call this ten times a second while the worker trains. The first call starts the mechanisms. */
int steering_tick(struct steering *steering, struct error *err);
/* Call this before a reading. It may wait for the kernel, so the collectors must come after it. */
int steering_refresh(struct steering *steering, struct error *err);
/* Adds the running totals of the mechanisms to a reading, as "control". */
void steering_read(const struct steering *steering, json_t *reading);
/* Ends what would go on acting by itself, and frees all. There can be no reading after it. */
void steering_stop(struct steering *steering);
