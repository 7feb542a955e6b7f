/* How large a plan's tiers, its accelerator and its swap file are, and whether they can be had. */
#pragma once

#include "run/plan/plan.h"

/* The size that [tiers] asks for, given what is available. */
uint64_t plan_tier_bytes(const struct tier_request *asked, uint64_t available_bytes);
uint64_t plan_swap_bytes(const struct tiers_section *tiers, uint64_t workload_bytes);

/* It comes before the tiers, as a stand-in takes its memory from the fast one. */
int plan_size_accelerator(struct plan *plan, struct error *err);
/* `earlier_bytes` is the size of each tier when a resumed run began, or NULL. */
int plan_size_tiers(const struct plan *plan, struct plan_cell *cell, const uint64_t *earlier_bytes,
                    struct error *err);
/* Grows the plan's swap file to what this cell needs. */
int plan_size_swap(struct plan *plan, const struct plan_cell *cell, struct error *err);

/* Applies tiers.ratio, if there is one. */
void plan_divide_tiers(const struct tiers_section *tiers, uint64_t *fast_bytes,
                       uint64_t *slow_bytes);
/* The fast tier that holds all of a workload. */
uint64_t plan_reference_bytes(const struct workload_spec *spec);
/* Gives a cell that much, once its workload is resolved; or skips it. */
void plan_size_reference(const struct plan *plan, struct plan_cell *cell);
/*
 * Watermarks are a share of the whole node, so those of a large node would blur a small tier that
 * is cut from it. Once all cells have their sizes, this chooses a narrower share for the run.
 */
void plan_scale_watermarks(struct plan *plan);
