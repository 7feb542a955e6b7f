/*
 * Whether a cell can run on the machine. One that cannot is skipped, with a reason of the form
 * "cause; remedy", and the rest of the run goes on.
 */
#pragma once

#include "run/plan/plan.h"

/* Each sets the cell's skip_reason, or leaves it NULL. */
void admit_workload(const struct plan *plan, struct plan_cell *cell);
/* It also has each of the policy's mechanisms add its part to the cell. */
void admit_policy(const struct plan *plan, struct plan_cell *cell);

bool admitted_cell_changes_system(const struct plan *plan, const struct plan_cell *cell);
/* A node of memory alone, which would be a lower tier if this process were allowed on it; or NULL.
 */
const struct node *node_hidden_by_cpuset(const struct plan *plan);
/* For a plan whose slow nodes the kernel does not rank lower: "cause; remedy". */
const char *why_no_demotion(const struct plan *plan);
