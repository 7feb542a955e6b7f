/* The arithmetic behind the metric tables, and shorthand for their rows. */
#pragma once

#include "model/metrics/definition.h"
#include "model/metrics/evaluation.h"

/* These read the metric's `source`. */
formula formula_change;      /* of a counter */
formula formula_pages;       /* the same of a counter of pages, as bytes */
formula formula_level;       /* at the end */
formula formula_tally;       /* the change of a counter that is left out while it is 0 */
formula formula_tally_share; /* the same, over that of `per` */
formula formula_cxl_lines, formula_perf_counter; /* scaled where the counter was multiplexed */
formula formula_stall_share;                     /* of a PSI total */
formula formula_file_writes;
formula formula_probed; /* a figure that a probe worked out */

/* These divide what its `of` gives. */
formula formula_per_lookup, formula_per_second, formula_per_app_write;

formula formula_quantile;                            /* of its `histogram` */
formula formula_resident, formula_demoted_from;      /* of its `tier` */
formula formula_floor_refills, formula_floor_writes; /* at its `grain` */
formula formula_access_share;                        /* of its `place` */

/* Each of the rest serves one metric. */
formula formula_best_fast_share, formula_pingpong, formula_recovery, formula_slowdown,
	formula_modelled_slowdown;
formula formula_demote, formula_promote, formula_migrate, formula_migrate_other, formula_swapped;
formula formula_ssd_writes, formula_tiering_writes, formula_other_writes, formula_refill;
formula formula_waf_system, formula_return_share;
formula formula_tlb_share, formula_tlb_ns, formula_supervisor_share, formula_other_cpu;
formula formula_smart, formula_nand, formula_waf_nand, formula_drive_life;
formula formula_floor_memory, formula_refill_floor_ratio, formula_write_floor_ratio,
	formula_slow_for_rating;
formula formula_coverage, formula_verified, formula_smart_ratio, formula_media_ratio;

#define SMART_UNIT_BYTES 512000.0

/* Of all drives under test together. It sets the method. */
double formula_endurance_bytes(struct evaluation *e);

#define LOWER BETTER_LOWER
#define HIGHER BETTER_HIGHER
#define NEITHER BETTER_NEITHER

/* clang-format off */
/* Rows for one of the worker's counts, and for one as a share of another. */
#define TALLY(name, title, unit, better, tally, feature, text) \
	{ name, title, unit, better, formula_tally, "work." tally, .help = (text), .needs = &(feature) }
#define SHARE(name, title, better, part, whole, feature, is_timed, text) \
	{ name, title, UNIT_FRACTION, better, formula_tally_share, "work." part, .help = (text), \
	  .timed = (is_timed), .per = "work." whole, .needs = &(feature) }
/* clang-format on */

/* formulas_working_set.c */
formula formula_working_set, formula_memory_of_heat;
