/*
 * One line of trials.jsonl: what one run of one cell left behind. What a trial did not get to, or
 * what its workload has none of, is NULL or NAN.
 */
#pragma once

#include "model/job_reply.h"
#include "model/record/flags.h"
#include "model/record/values.h"
#include "model/tiers.h"

/* Of a trial, or of a cell. Only a cell is skipped. */
enum trial_status {
	TRIAL_ABORTED,
	TRIAL_INVALID,
	TRIAL_SKIPPED,
	TRIAL_VALID,
};

/* The sizes that the balloons left. A tier that is not held has NAN. */
struct tier_sizes {
	double bytes[TIER_COUNT];
	double closed_bytes, balloon_bytes;
};

/*
 * A reading is {collector: {counter: value}}, under the kernel's own names, with "work" from the
 * worker, "control" from the mechanisms, and the members that the functions below give.
 */
struct trial_readings {
	json_t *start;       /* before the fill */
	json_t *begin, *end; /* of the measured window */
	json_t *fullest;     /* when a foreign program had most memory */
};

double reading_time_ns(const json_t *reading);
double reading_steps(const json_t *reading);
const char *reading_phase(const json_t *reading);
/* How many of the workload's sampled pages were on a node. */
double reading_pages_on(const json_t *reading, int node);

/* The unit in which data is moved. */
enum grain {
	GRAIN_PAGE,
	GRAIN_ROW,
	GRAIN_COUNT,
};

extern const char *const grain_names[GRAIN_COUNT];

static inline const struct floor_traffic *floor_at(const struct floor_facts *floor,
                                                   enum grain grain)
{
	return grain == GRAIN_ROW ? &floor->row : &floor->page;
}

struct warmup {
	double steps, ns;
	enum answer settled; /* unknown unless it was automatic */
};

enum histogram_kind {
	HISTOGRAM_STEP,
	HISTOGRAM_ACCESS,
	HISTOGRAM_STORM, /* accesses while the migration probe moves pages */
	HISTOGRAM_LOAD,  /* of a request's cached prefix */
	HISTOGRAM_KINDS,
};

/* What was measured in the window, beside the readings. */
struct trial_window {
	json_t *histograms[HISTOGRAM_KINDS];               /* see histogram_merge_json() */
	double behind_ns;                                  /* of its fixed rate, at the end */
	uint64_t worker_stopped_ns, supervisor_stopped_ns; /* by a signal, or the like */
	json_t *probe; /* a probe's figures by name, and its "curve" */
};

struct trial {
	uint64_t cell, number;
	uint64_t session; /* how often the run had been resumed */

	enum trial_status status;
	char *reason; /* why it is not valid */
	bool corrupt;
	enum stop_cause stopped_by; /* if so, --resume repeats it */
	/* Whether it ran to its end, so that the rules of validity gave its status and these. */
	bool is_judged;
	bool acted;
	struct flags flags;

	struct tier_sizes tiers, tiers_after;
	json_t *knobs; /* {name: reading} of those that its policy sets */
	struct trial_readings readings;
	bool has_worker;
	struct worker_facts worker;
	double fill_ns;
	bool has_warmup; /* a foreign program has none */
	struct warmup warmup;
	enum answer drifted; /* its traffic, within the window */
	struct trial_window window;

	json_t *unavailable;      /* {collector: why} */
	json_t *collector_cpu_ns; /* {collector: time} of the others */
	uint64_t drive_stalls;    /* timeouts and resets of the drive that the kernel logged */
	uint64_t written_bytes;   /* to all drives, by the whole run so far */
};

extern const struct schema trial_status_schema, trial_schema;

const char *trial_status_name(enum trial_status status);
void trial_note_unavailable(struct trial *trial, const char *collector, const char *why);
/* Says in a reading whose it is, for samples.jsonl has those of all trials. */
void reading_label(json_t *reading, const struct trial *trial, const char *phase);
void trial_free(struct trial *trial);

#define auto_trial CLEANUP(trial_free)
