/*
 * manifest.json: what a run set out to do, on what machine, and how it ended. A record may be old
 * or damaged, so any text may be NULL, any double NAN and any JSON member NULL.
 */
#pragma once

#include "model/record/app_metrics.h"
#include "model/record/costs.h"
#include "model/record/criteria.h"
#include "model/record/platform.h"
#include "model/workload_spec.h"

#define RECORD_FORMAT 1

enum run_status {
	RUN_RUNNING, /* or killed */
	RUN_PARTIAL,
	RUN_COMPLETE,
};

struct run_profile {
	char *name, *description;
	char *objective;     /* NULL in a record from before there were any */
	uint64_t trials;     /* of each cell */
	uint64_t trials_max; /* with run.trials = auto, when `trials` is the least; or else 0 */
	json_t *settings;    /* {section: {key: value}} */
};

/* One use of --resume. */
struct resumption {
	char *started, *command, *boot_id;
	char *after; /* why the run had stopped */
	enum stop_cause stopped_by;
};

/* The part of a manifest that a summary repeats. */
struct run_facts {
	uint64_t format;
	enum run_status status;
	char *reason; /* why it is partial */
	enum stop_cause stopped_by;
	char *tool_version, *label, *command, *started;
	double duration_ns,
		written_bytes; /* of all its sessions together; NAN until one has ended */
	bool observed;         /* it is from `tierbench observe` */
	struct run_profile profile;
	struct platform platform;
	struct run_tiers tiers;
	struct resumption *resumed;
	size_t resumed_count;
	struct words notices;
	struct app_metrics app_metrics;
	struct model_costs *costs;     /* NULL in an early record */
	struct planned_device *device; /* or NULL */
	struct fio_job *background;    /* or NULL */
};

/* Where a probe's threads and its memory were. */
struct recorded_pair {
	int cpu_node, memory_node;
	bool is_local, is_slow;
};

/* The part of a cell that a summary repeats. */
struct cell_facts {
	char *name, *workload, *policy, *description;
	json_t *params; /* the point of the sweep, as {key: value} */
	enum placement placement;
	char *weights;       /* "FAST:SLOW", when interleaving */
	json_t *knobs;       /* {name: reading}, as read back */
	json_t *controllers; /* {name: parameters} of each mechanism that is on */
	json_t *store;       /* the layout of a store that has one */
	uint64_t bytes[TIER_COUNT], accelerator_bytes;
	/* Only for the reference of `slowdown`: its fast tier before that was made to hold all. */
	uint64_t others_fast_bytes;
	struct workload_spec spec;
	bool is_probe;
	struct recorded_pair *pair; /* or NULL */
};

struct manifest_cell {
	struct cell_facts facts;
	json_t *asked_knobs; /* {name: value} */
	uint64_t cpus;       /* that its threads had; 0 if the record does not say */
	char *skipped;       /* why, or NULL */
};

struct manifest {
	struct run_facts facts;
	uint64_t trial_lines; /* in trials.jsonl, when the manifest was saved; 0 in an early record
	                       */
	enum answer confined; /* to the nodes of its tiers */
	struct manifest_cell *cells;
	size_t cell_count;
	struct planned_check *checks;
	size_t check_count;
	struct health_session *health;
	size_t health_count;
};

extern const struct schema run_status_schema, run_facts_schema, cell_facts_schema, manifest_schema;

void manifest_free(struct manifest *manifest);

/* To all drives, by the sessions that have ended. */
static inline uint64_t run_written_bytes(const struct run_facts *run)
{
	return (uint64_t)fmin(fmax(run->written_bytes, 0), 0x1p63);
}

static inline bool cell_is_reference(const struct cell_facts *cell)
{
	return cell->others_fast_bytes;
}

static inline uint64_t cell_memory_bytes(const struct cell_facts *cell)
{
	return cell->bytes[TIER_FAST] + cell->bytes[TIER_SLOW] + cell->bytes[TIER_POOL];
}
