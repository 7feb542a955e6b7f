/*
 * The mechanism seam. A mechanism is something that a policy turns on beside the kernel's knobs: a
 * controller that the supervisor runs, a way to place pages, or the supervisor's half of a store.
 * It brings all that the program knows of it, so the planner, the runner and the reports name none.
 * To add one, define a `struct mechanism` and give it a line in model/mechanism_list.h.
 */
#pragma once

#include "base/schema.h"
#include "model/profile/sections.h"
#include "sys/memory/pages.h"

struct cell;
struct journal;
struct machine;
struct metric;
struct storage;
struct summary_cell;
struct undoer;
struct workload_progress;
struct workload_spec;

/* What the rest of the program must allow for while a mechanism is on. These are bits. */
enum trait {
	TRAIT_NEEDS_TIERS = 1 << 0,     /* the run keeps to the nodes of one socket */
	TRAIT_NEEDS_SLOW_TIER = 1 << 1, /* it puts pages there by itself; implies the one above */
	TRAIT_NEEDS_ROWS = 1 << 2,      /* the workload must keep its data in a store */
	TRAIT_CHANGES_SYSTEM = 1 << 3,  /* so the run needs a cgroup and the journal */
	TRAIT_WORKS_ON_PAGES = 1 << 4,  /* it takes the workload's data to be in paged memory */
	TRAIT_MOVES_PAGES = 1 << 5,     /* between tiers, whatever their placement */
	TRAIT_PINS_PAGES = 1 << 6,      /* which nothing else may then move */
	TRAIT_EVICTS_PAGES = 1 << 7,    /* to swap, even with memory to spare */
	TRAIT_OWNS_MEMORY = 1 << 8,     /* it keeps to the tiers' sizes, with no balloon or swap */
};

/* A cell that is being planned. */
struct mechanism_site {
	const struct machine *machine;
	const struct cell *cell;
	const struct workload_spec *spec;
	const hwloc_bitmap_t *nodes; /* of each tier */
	const uint64_t *bytes;       /* likewise */
	bool has_drive;              /* or the plan is for another machine, which may have one */
};

/* What a cell's mechanisms add to the plan. It starts zeroed, and the plan frees it. */
struct mechanism_plan {
	enum pages_mode mode;
	unsigned int fast_weight, slow_weight; /* pages for each node, if the mode has weights */
	json_t *store;           /* its layout, which goes to the worker and into the manifest */
	uint64_t resident_bytes; /* with TRAIT_OWNS_MEMORY, of the rows that it has room for */
	uint64_t file_bytes;     /* that it keeps on the drive under test */
	bool fills_file;         /* it writes that before the first step */
	struct words changes;    /* to the system, as the plan lists them: "interleave weights" */
	struct words remarks;    /* lines for the plan to show under the cell */
};

/* A trial that is running. */
struct mechanism_target {
	const struct mechanism_plan *plan;
	const hwloc_bitmap_t *nodes;   /* of each tier */
	const char *cgroup;            /* the worker's, or NULL */
	const struct storage *storage; /* the drives under test, or NULL */
	struct journal *journal;
	struct workload_progress *progress; /* NULL until the worker has started */
	const uint64_t *bytes;              /* of each tier */
};

/* A finished trial and its cell, as the raw record has them. */
struct mechanism_evidence {
	enum placement placement;
	const json_t *controllers, *store;
	const char *weights; /* "FAST:SLOW", or NULL */
	uint64_t bytes[TIER_COUNT];
	size_t node_counts[TIER_COUNT];
	bool demotes; /* reclaim did, whether or not the policy asked */
	/* The readings before the fill, and at the two edges of the window. */
	const json_t *start, *begin, *end;
};

/* Where the workload's pages were at one reading. */
struct mechanism_residency {
	double bytes, slow_share; /* NAN if they are not known */
	double excused_share;     /* that may be anywhere, as it is not the workload's own */
	const char *why_unknown;
};

#define TIMELINE_LINES_MAX 4

enum timeline_shape {
	TIMELINE_LEVEL, /* read off one sample */
	TIMELINE_RATE,  /* a change between two, for each second */
	TIMELINE_SHARE, /* a metric that is already relative to time */
	TIMELINE_PARTS, /* shares that add up to 1 */
};

/* A chart of some metrics over the course of a trial. */
struct timeline {
	const char *title, *y_title;
	enum timeline_shape shape;
	struct {
		const char *metric, *name;
		size_t colour;
	} lines[TIMELINE_LINES_MAX];
};

typedef int mechanism_action(void *state, const void *options,
                             const struct mechanism_target *target, struct error *err);

/*
 * It needs a name, options and their schema; the rest may be left out. A function is called only
 * for a cell that has the mechanism on. One that returns `char *` returns NULL or a text that the
 * caller frees.
 */
struct mechanism {
	const char *name; /* its key among a cell's "controllers" */

	/* Its keys in a policy. Unless it is a placement, the first is a choice whose 0 is off. */
	const struct option_row *options;
	size_t options_size;
	/* The options in the record and in the job. A placement is recorded as one instead. */
	const struct schema *schema;
	enum placement placement; /* if not 0, it is on where the policy has this placement */
	/* Checks and completes the parsed options, whether or not it is on. */
	int (*check)(void *options, const struct settings *settings, struct error *err);

	unsigned int traits;
	unsigned int (*traits_of)(const void *options); /* more, that depend on its options */
	uint64_t file_ratio; /* the most that it keeps on the drive, over the workload's size */

	/* Planning. Each returns why the cell must be skipped, as "cause; remedy". */
	char *(*why_unavailable)(const void *options, const struct mechanism_site *site);
	char *(*plan)(const void *options, const struct mechanism_site *site,
	              struct mechanism_plan *plan);

	/* Running. Each function gets this much state, zeroed for each trial. */
	size_t state_size;
	/* Before the worker starts. It puts each change in the journal, which undoes it. */
	int (*arm)(const void *options, const struct mechanism_target *target, struct error *err);
	/* When the workload has filled its memory, before any mechanism's first tick. */
	mechanism_action *start;
	/* About ten times a second while the workload runs. No guard is checked meanwhile. */
	mechanism_action *tick;
	/* Between start() and stop(), before a reading: whatever may fail, or take its time. */
	int (*refresh)(void *state, struct error *err);
	/* Adds its running totals to the "control" of a reading, also before start(). */
	void (*read)(const void *state, const struct mechanism_target *target, json_t *control);
	/* Ends what would go on acting by itself. It is called even if start() was not. */
	void (*stop)(void *state);
	const char *zero_if_off;     /* a total that cells without the mechanism read as 0 */
	const struct undoer *undoer; /* a kind of change in the journal that only it makes */

	/* Judging, from the record alone. The options are those that `schema` reads back. */
	bool (*acted)(const void *options, const struct mechanism_evidence *evidence);
	/* Why the pages were not where it put them. That makes the trial invalid. */
	char *(*why_misplaced)(const struct mechanism_evidence *evidence,
	                       const struct mechanism_residency *seen);
	/* Why the window began before its traffic had settled. That flags the trial. */
	const char *(*why_unsettled)(const struct mechanism_evidence *evidence);

	/* Reporting. */
	const struct metric *metrics; /* ended by a row without a name */
	const char *metrics_after;    /* the core metric that they follow; NULL puts them last */
	/* Paths in a reading of the bytes that it moved, if no other counter has them. */
	const char *demoted_bytes, *promoted_bytes;
	const struct timeline *timeline;
	/* A note on a valid cell. `group` is all the cells of its workload and sweep point. */
	char *(*note)(const struct summary_cell *cell, const struct summary_cell *group,
	              size_t group_count);
};

/* Ended by NULL. It is defined in harness/mechanisms. */
extern const struct mechanism *const mechanisms[];

#define for_each_mechanism(item)                                                                   \
	for (const struct mechanism *const *item##_at = mechanisms, *(item);                       \
	     ((item) = *item##_at); item##_at++)

/* Whether a recorded cell, or a job, with this placement and these controllers has it on. */
bool mechanism_is_on(const struct mechanism *mechanism, enum placement placement,
                     const json_t *controllers);

enum activity {
	ACTIVITY_UNKNOWN, /* the cell has no mechanism that can tell */
	ACTIVITY_IDLE,    /* at least one had nothing to do */
	ACTIVITY_ACTED,
};

/* Each of these asks all the mechanisms that were on. */
unsigned int mechanisms_traits(const struct mechanism_evidence *evidence);
enum activity mechanisms_activity(const struct mechanism_evidence *evidence);
char *mechanisms_why_misplaced(const struct mechanism_evidence *evidence,
                               const struct mechanism_residency *seen);
const char *mechanisms_why_unsettled(const struct mechanism_evidence *evidence);

/* For the mechanisms themselves. */

/* How far the slow tier's share of the pages may be from what was planned. */
#define PLACEMENT_TOLERANCE 0.05

/* Of a counter, over the whole trial: a mechanism may do its work early and then die down. */
static inline double evidence_growth(const struct mechanism_evidence *evidence, const char *path)
{
	return doc_number(evidence->end, path) - doc_number(evidence->start, path);
}

static inline unsigned int mechanism_traits(const struct mechanism *mechanism, const void *options)
{
	return mechanism->traits | (mechanism->traits_of ? mechanism->traits_of(options) : 0);
}

/* The next three are for those with TRAIT_OWNS_MEMORY. `what` names the one that asks. */
char *mechanism_why_not_own_memory(const struct mechanism_site *site, const char *what);
/* How much of a tier it may take. */
uint64_t mechanism_own_bytes(const struct mechanism_site *site, enum tier tier);
/* Its why_misplaced(), if it has bound `slow_share` of its pages to the slow tier. */
char *mechanism_why_not_as_bound(const struct mechanism_evidence *evidence,
                                 const struct mechanism_residency *seen, double slow_share);
