/* What a worker answers. A trial's record keeps these as they come. See channel.h. */
#pragma once

#include "base/schema.h"
#include "model/tiers.h"

/* How often a stream uses its rows again. */
struct locality_facts {
	uint64_t lookups, distinct_rows, reuse_window;
	uint64_t windows;            /* complete ones */
	struct numbers reuse_shares; /* over those or, if there is none, over what there is */
	struct locality_facts *whole_window; /* if the trial ran only a part of one, or NULL */
};

/* The least traffic at one grain, for each of the floor's sizes of memory. */
struct floor_traffic {
	uint64_t one_in; /* pages or rows was followed */
	struct numbers refill_bytes, write_bytes;
};

struct floor_facts {
	uint64_t table_bytes, epoch_steps;
	struct numbers memory_bytes; /* the window's own, and then rising towards `table_bytes` */
	struct floor_traffic page, row;
};

/* The lookups of one slice of time. */
struct share_slice {
	uint64_t end_ns; /* from the move of the hot set, or from a slow start */
	uint64_t samples;
	double fast_share;
};

enum row_heat {
	HEAT_HOT,
	HEAT_WARM,
	HEAT_COLD,
	HEAT_COUNT,
};

/* The rows of one heat: their share of all rows and lookups, and where they were at the end. */
struct row_class {
	enum row_heat heat;
	double row_share, lookup_share;
	double place_shares[PLACE_COUNT]; /* NAN if there are no such rows */
};

struct placement_facts {
	char *failure; /* why pages could not be located, or NULL */
	double best_fast_share;
	uint64_t pages_one_in; /* was counted for that; 0 if none had to be */
	struct share_slice *slices;
	size_t slice_count;
	struct row_class *classes;
	size_t class_count;
};

/* A round is read at a sixteenth, an eighth, a quarter and half of its length, and at its end. */
#define WORKING_SET_AGES 5
#define WORKING_SET_HOT_AGE 1

/* How much of its memory a foreign program touched within each time. Each is a median of rounds. */
struct working_set_facts {
	struct numbers ages_ns, touched_bytes; /* as far as any round got */
	double total_bytes;                    /* in memory and in swap */
	uint64_t window_ns, rounds;
	bool is_lower_bound; /* reclaim cleared accessed bits too */
	char *failure;       /* why measuring stopped or never began; or NULL */
};

static inline bool working_set_is_known(const struct working_set_facts *facts)
{
	return facts && facts->ages_ns.count > WORKING_SET_HOT_AGE &&
	       facts->ages_ns.count == facts->touched_bytes.count && facts->total_bytes >= 0 &&
	       facts->total_bytes < 0x1p60;
}

static inline double working_set_bytes(const struct working_set_facts *facts)
{
	return facts->touched_bytes.items[facts->touched_bytes.count - 1];
}

/* The answer to the job, and again to the finish. What is not known is NAN, 0 or NULL. */
struct worker_facts {
	uint64_t address; /* of the workload's memory; it is for the collectors, not the record */
	uint64_t bytes;   /* from there */
	double huge_page_bytes, timer_ns;
	char *isa, *input_method;
	char *output; /* the name of a foreign program's file in the result folder */

	char *checksum;
	double verified_bytes, peak_bytes;
	struct locality_facts *locality;
	struct floor_facts *floor;
	struct placement_facts *placement;
	struct working_set_facts *working_set;
	json_t *app; /* a foreign program's own figures by name: a number, or why there is none */

	char *invalid; /* why the trial does not count */
	json_t *flags; /* warnings: a sentence for each name */
};

/* The answer to a run or a follow. A histogram is as histogram_to_json() makes it, or NULL. */
struct window_reply {
	uint64_t run_ns;
	double behind_ns; /* at a fixed rate, or else NAN */
	json_t *step_histogram, *access_histogram, *storm_histogram, *load_histogram;
	json_t *probe; /* a probe's own figures, which the metric table names */

	/* Of a foreign program. */
	bool begins; /* it marked its window's start, so it is to be followed again */
	bool exited;
	json_t *unreported; /* for each count that it cannot give: why not */
};

extern const struct schema row_heat_schema, row_class_schema, working_set_facts_schema;
extern const struct schema locality_facts_schema, floor_facts_schema, worker_facts_schema,
	window_reply_schema;

PRINTF(3)
void worker_facts_flag(struct worker_facts *facts, const char *name, const char *format, ...);
PRINTF(2) void worker_facts_invalidate(struct worker_facts *facts, const char *format, ...);

/* For a foreign program that has no steps, and gives none of the counts. */
void window_reply_without_steps(struct window_reply *reply, const char *why);
