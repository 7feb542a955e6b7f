/* A plan, as the record has it. */
#pragma once

#include "model/record/manifest.h"
#include "run/plan/plan.h"
#include "sys/devices/drive.h"

/* `storage` may be NULL. The command and the label are left for the caller. */
struct manifest manifest_of_plan(const struct plan *plan, const struct storage *storage);
