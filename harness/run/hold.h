/* Holds a run's tiers to their sizes, with one balloon on each node. */
#pragma once

#include "model/record/trial.h"
#include "run/plan/plan.h"
#include "sys/journal.h"
#include "sys/memory/balloon.h"

struct hold {
	/* The caller sets these. While balloons move, `watch` is called, and may call that off. */
	const struct plan *plan;
	struct journal *journal;
	int (*watch)(void *context, struct error *err);
	void *context;

	struct balloon *balloons;
	size_t count;
};

/* The balloons start empty. Call hold_release() even after a failure. */
int hold_start(struct hold *hold, struct error *err);
/* Brings the tiers to a cell's sizes, which only trims if they were that before. */
int hold_tiers(struct hold *hold, const struct plan_cell *cell, struct error *err);
/* Fills in the sizes of the tiers that are held. They are to be NAN before. */
int hold_measure(const struct hold *hold, struct tier_sizes *sizes, struct error *err);
void hold_release(struct hold *hold);
