/* The arithmetic behind the metric table. Private to model/. */
#pragma once

#include "model/metrics/metric.h"

#define SMART_UNIT_BYTES 512000.0

typedef double formula(struct evaluation *e, const struct metric *metric);

/* These read the metric's `source`. */
formula formula_change;        /* of a counter */
formula formula_probed;        /* a figure that the worker worked out */
formula formula_calibration;   /* the log behind that metric, over the known amount */
formula formula_level;         /* at the end */
formula formula_tally;         /* the change of a counter that is left out while it is 0 */
formula formula_tally_share;   /* the same, over that of `per` */
formula formula_demoted_from;  /* a list of nodes */
formula formula_pages;         /* of a counter of pages, as bytes */
formula formula_perf_counter;  /* scaled where the counter was multiplexed */
formula formula_stall_share;   /* of a PSI total */
formula formula_quantile;      /* of a histogram */
formula formula_per_lookup;    /* of another metric */
formula formula_per_second;    /* of another metric */
formula formula_per_app_write; /* of another metric */
formula formula_resident;      /* the workload's bytes in one place, at the end */

formula formula_demote, formula_promote, formula_migrate, formula_migrate_other;
formula formula_file_writes, formula_coverage, formula_tiering_writes, formula_return_share,
	formula_throttle_share;
formula formula_refill, formula_smart, formula_nand, formula_waf_system, formula_waf_nand;
formula formula_floor, formula_floor_ratio, formula_floor_memory, formula_slow_for_rating;
formula formula_tlb_share, formula_tlb_ns, formula_drive_life;
formula formula_supervisor_share, formula_other_writes, formula_other_cpu;

/* Of all drives under test together. It sets the method. */
double formula_endurance_bytes(struct evaluation *e);
