/*
 * Reclaim and writeback go on after the last step. Letting them finish at both ends charges the
 * window with just the traffic that it caused, and lets all counters see the same.
 */
#pragma once

#include "run/run.h"

/* Of the pages under writeback. It starts zeroed. */
struct backlog {
	double pages;
	int setbacks; /* waits in which it did not shrink */
};

/* Takes the pages that are left after one more wait. */
bool quiet_is_worth_awaiting(struct backlog *backlog, double pages);
/* Fails only if a guard does. */
int quiet_await(struct run *run, struct error *err);
