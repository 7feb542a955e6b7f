/*
 * Measures placement: whether a workload's items are in fast memory when they are wanted. It only
 * asks the kernel's page tables, on the workload's main thread and between steps, so it never
 * faults, promotes or ages a page. docs/method/placement.md has the method.
 *
 * If the kernel will not say where pages are, the trial goes on, and its facts say why.
 */
#pragma once

#include "workloads/stores/store.h"

struct placement_watch;

/*
 * Gives NULL if the job does not ask for it; the other functions then do nothing. The hot set moves
 * after every `phase_steps`, or never if that is 0.
 */
struct placement_watch *placement_watch_open(const struct store *store, uint64_t phase_steps);
/* The store's stream must be at this step. */
void placement_watch_before_step(struct placement_watch *watch, uint64_t step);
void placement_watch_after_step(struct placement_watch *watch);
/* After the warm-up, and after the measured window. */
void placement_watch_end_window(struct placement_watch *watch);
/* Before the store is released. */
void placement_watch_stop(struct placement_watch *watch);
/* After that: adds its findings to the worker's facts, and frees the watch. */
int placement_watch_finish(struct placement_watch *watch, struct error *err);
