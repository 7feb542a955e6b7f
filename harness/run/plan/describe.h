/* A plan, told to the user. */
#pragma once

#include "model/notice.h"
#include "run/plan/plan.h"
#include "sys/devices/drive.h"

/* `storage` may be NULL. */
void describe_plan(FILE *out, const struct plan *plan, const struct storage *storage);
void describe_notices(FILE *out, const struct notices *notices);

/* The policy, with the workload and sweep point where the run has several. The caller frees it. */
char *describe_cell(const struct plan *plan, size_t index);
