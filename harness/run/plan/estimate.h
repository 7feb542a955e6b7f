/*
 * How long a plan's trials will take, and how much they will write. It is a forecast from assumed
 * speeds and never part of a result. Only `write_bytes.least` rests on no assumption.
 */
#pragma once

#include "run/plan/plan.h"

enum stage {
	STAGE_BALLOON,
	STAGE_FILL,
	STAGE_WARMUP,
	STAGE_MEASURE,
	STAGE_CHECKSUM,
	STAGE_SWAPOFF,
	STAGES,
};

struct range {
	double least, most;
};

struct cost {
	struct range ns, write_bytes;
};

struct estimate {
	struct cost stages[STAGES], total;
};

struct estimate estimate_plan(const struct plan *plan);
/* run.deadline, or what "auto" comes to. */
uint64_t estimate_deadline_ns(const struct plan *plan);
/* Refuses a plan that is sure to spend more than is left of the write budget. */
int estimate_check_budget(const struct plan *plan, uint64_t spent_bytes, struct error *err);
