/* Puts a cell's policy in force, and proves that it is. */
#pragma once

#include "run/plan/plan.h"
#include "sys/devices/drive.h"
#include "sys/journal.h"

struct arming {
	const struct plan *plan;
	const struct plan_cell *cell;
	const char *cgroup;            /* or NULL */
	const struct storage *storage; /* or NULL */
};

/* Unwinding the journal disarms it. The journal is not used if all is as asked already. */
int arm_policy(const struct arming *arming, struct journal *journal, struct error *err);

/* Reads the policy's knobs back into `readings`, and fails if one is not as asked. */
int arm_verify(const struct arming *arming, json_t *readings, struct error *err);
