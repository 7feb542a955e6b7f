/*
 * A workload as it is to run, with every default and share resolved. The plan, the record and the
 * reports know only this common part. Each type adds a part of its own, with its own schema, and
 * the two make one JSON object.
 */
#pragma once

#include "base/schema.h"
#include "model/fio.h"

enum huge_pages {
	HUGE_PAGES_UNSAID, /* the workload has no such key */
	HUGE_PAGES_NO,
	HUGE_PAGES_YES,
	HUGE_PAGES_SYSTEM,
};

/* Of an option whose choices are "no, yes, system". */
static inline enum huge_pages huge_pages_of_choice(int choice)
{
	return (enum huge_pages)(HUGE_PAGES_NO + choice);
}

/* What one step asks of memory, for planning. It is all 0 for a probe or a foreign program. */
struct workload_step {
	double lookups, lookup_bytes;
	double swapped_bytes; /* that it pages out itself, even with memory to spare */
	bool writes;
	double scratch_bytes; /* about what its threads need, beside the items */
	double copied_bytes;  /* that it reads or writes in bulk, beside what its lookups cost */
};

/* The node that a probe's buffer is on. */
struct probed_node {
	uint64_t free_bytes;
	uint64_t
		sized_by_bytes; /* what an earlier run had free, if the buffer follows that; or 0 */
	bool is_cached;         /* the buffer is too small to outgrow the caches */
};

/* A job that is running already: a process and its descendants, or else a cgroup. */
struct observed_job {
	uint64_t pid, start_ticks;
	char *cgroup;
};

/* What a workload does not have is 0 or NULL. */
struct workload_spec {
	json_t *whole; /* both parts; a type reads its own from here */
	char *type;
	char *workload_id; /* of all but where files are, `announce`, `node` and `observed` */
	char *data_id;     /* of "data": all that the checksum depends on, and nothing else */

	uint64_t bytes, threads;
	enum huge_pages huge_pages;
	double rate;            /* in steps a second, or NAN */
	uint64_t compute_ns;    /* that each step waits, beside its lookups */
	uint64_t access_sample; /* one lookup in this many is timed */
	uint64_t duration_ns;   /* a window of its own */
	uint64_t pass_steps;    /* its window, with no warm-up, unless the profile sets those */
	uint64_t timeout_ns;    /* of a foreign program */

	uint64_t input_depth, buffer_bytes; /* how many input buffers it has, and their memory */
	uint64_t file_bytes;                /* to be written under tiers.ssd */
	bool needs_slow_tier;               /* for its input */
	double slow_start_share; /* of each table, that the fill puts in the slow tier; or NAN */
	uint64_t pageout_bytes, pageout_bytes_per_s; /* the most that a probe puts in swap */
	char *skip;                                  /* why it cannot run here */

	json_t *announce; /* a line for the plan under each topic: what it will run or reach.
	                     Reports repeat "log" and "scale". */
	/* If the usual metrics do not suit it: for each objective, the one to rank by; and those to
	 * show. */
	json_t *objectives;
	struct words headline_metrics;
	char *trace_path, *command;
	char *pattern; /* of a bandwidth probe */
	struct numbers reuse_shares;
	struct probed_node *node;
	struct observed_job *observed;
	struct fio_job *fio;

	struct workload_step step; /* not in the JSON: only a spec that was resolved here has it */
};

extern const struct schema workload_spec_schema;

/* For a type, as it resolves: adds a part of its own, which is copied. */
void workload_spec_add(struct workload_spec *spec, const struct schema *schema, const void *part);
/* Likewise, a line for the plan. */
PRINTF(3)
void workload_spec_announce(struct workload_spec *spec, const char *topic, const char *format, ...);
void workload_spec_free(struct workload_spec *spec);

static inline uint64_t workload_spec_memory_bytes(const struct workload_spec *spec)
{
	return spec->bytes + spec->buffer_bytes;
}

/* "no", "yes" or "system"; or "" if it is unsaid. */
const char *huge_pages_name(enum huge_pages huge_pages);
