/*
 * Reclaim and writeback go on after the last step. Letting them finish at both ends charges the
 * window with just the traffic that it caused, and lets all counters see the same.
 */
#pragma once

#include "run/runner.h"

/* Fails only if a guard does. */
int quiet_await(struct run *run, struct error *err);
