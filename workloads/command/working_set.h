/*
 * Measures how much of a program's memory is in use. It clears the accessed bits of the program's
 * pages, reads how many are set again after ever longer times, and then starts the next round.
 * docs/method/capacity.md says what that can and cannot see.
 */
#pragma once

#include "model/workload_engine.h"

struct working_set {
	struct worker *worker;
	char *failure; /* why it has stopped measuring, or NULL */
	double first_scanned_pages;
	bool saw_reclaim;
	size_t slow_readings;

	uint64_t round_ns, due_ns; /* when this round began, or 0; and the next reading */
	double first_total_bytes, touched_bytes[WORKING_SET_AGES];
	size_t age; /* of the next reading */

	/* A value from each round that got so far. */
	struct numbers touched[WORKING_SET_AGES], totals;
};

/* At the start of a window. It forgets any earlier one. Zeroed is ready for this. */
void working_set_start(struct working_set *meter, struct worker *worker);
/* Call it often. It does nothing unless a reading is due. */
void working_set_tick(struct working_set *meter);
/* At the end of a window. It fills the worker's facts, and frees the rest. */
void working_set_conclude(struct working_set *meter);
