/* A plan, as the record has it. */
#pragma once

#include "run/plan/plan.h"
#include "sys/devices/drive.h"

/* `storage` may be NULL. */
json_t *manifest_of_plan(const struct plan *plan, const struct storage *storage);
