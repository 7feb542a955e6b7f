/*
 * What a run came to: summary.json, and the source of every report. reports/analysis finds its
 * numbers and verdicts, and reports/pages/sentences then writes its texts. One that was read from a
 * file may be partial or damaged, so any text may be NULL, any double NAN and any list empty.
 */
#pragma once

#include "base/error.h"
#include "model/summary/card_finding.h"
#include "model/summary/cell.h"
#include "model/summary/judgement.h"
#include "model/summary/recommendation.h"

/* A trial that found its data damaged, or two that did the same work and disagree on the result. */
struct corruption {
	size_t cell, earlier_cell;
	char *recorded; /* the one trial's reason; or else: */
	char *earlier_checksum, *checksum;
};

/* How the policies compare on one workload and sweep point. */
struct finding {
	char *name, *workload;
	json_t *params;
	char *metric;        /* NULL if there is no figure to compare */
	struct words *ranks; /* from the best, each with the policies that the noise leaves tied */
	size_t rank_count;
	struct recommendation *recommendation; /* that of its contest; NULL if there is none */
	char *text;

	/* A stored summary does not have these. */
	const struct summary_cell *group; /* the first of its cells */
	size_t contest;
};

/* Where thrashing starts, in a sweep of the workload's size. */
struct cliff {
	char *name, *workload, *policy;
	double quiet_bytes, thrashing_bytes; /* the sizes on either side; each may be NAN */
	double memory_bytes;
	char *text;
};

/* An error counter, a link, or one of the sources in a card itself, over the whole run. */
struct health_result {
	char *name, *subject;
	char *serial;     /* if its subject is a card that has one */
	char *watched_by; /* or NULL */
	enum health_kind kind;
	double before, after;
	double new_errors; /* NAN if it is no running count, or was never read twice */
	bool has_expected;
	double expected; /* of a link */
	struct card_finding *findings;
	size_t finding_count;
	struct card_vitals *vitals; /* or NULL */
	struct judgement judgement;
};

/* A slow node that was probed, with all the cards that are interleaved in it. */
struct region {
	int node;
	char *name;
	double bytes;
	struct platform_card *cards;
	size_t card_count;
	bool is_uncertain; /* it is one of the cards, but nothing says which */
};

/* What a check judges, and so which member of a result says of what. */
enum subject_kind {
	SUBJECT_CELL,
	SUBJECT_REGION,
	SUBJECT_CAPACITY, /* of a region */
	SUBJECT_CARD,
	SUBJECT_SERIAL, /* one that was expected */
	SUBJECT_COUNTER,
	SUBJECT_DRIVES,
};

/* A check's verdict on one subject. */
struct check_result {
	char *subject;
	struct judgement judgement;
	bool has_cell, has_value, has_reference, has_margin;
	uint64_t cell;        /* its place in the summary */
	double value;         /* that was judged: a ratio, if there is a reference */
	double reference;     /* the figure of local DRAM, or of the firmware */
	double margin;        /* how far inside the nearer limit it is, as a share of that limit */
	char *found, *wanted; /* in a check that has no metric, for display */

	/* A stored summary does not have these. */
	enum subject_kind kind;
	double expected;
	const struct region *region;
	const struct platform_card *card;
	const struct health_result *counter;
	const char *serial;
};

struct check {
	struct planned_check planned; /* a check of the [device] section has only a name */
	struct check_result *results;
	size_t result_count;
	const struct metric *metric; /* or NULL; not in a stored summary */
	struct judgement judgement;  /* the worst of its results', or why it has none */
};

/* The verdict on the hardware. */
struct qualification {
	struct judgement judgement;
	bool qualified;
	uint64_t checks[VERDICT_COUNT]; /* how many have each verdict */
	struct region *regions;
	size_t region_count;
};

struct summary {
	struct run_facts run; /* its status is never RUN_RUNNING, unless it was stored so */
	bool was_killed;      /* or is still going; not in a stored summary */
	char *notice;         /* that its times are emulated */
	bool redacted;

	/* Those of one workload and sweep point stand together, as a group. */
	struct summary_cell *cells;
	size_t cell_count;

	bool corrupt, has_checksums;
	uint64_t checksums_compared;    /* trials that did the same work as an earlier one */
	char *corruption;               /* the first case */
	struct corruption *corruptions; /* every case; not in a stored summary */
	size_t corruption_count;

	struct check *checks;
	size_t check_count;
	struct health_result *health;
	size_t health_count;
	struct qualification *qualification; /* NULL without a [device] section */
	struct finding *findings;            /* one for each group */
	size_t finding_count;
	struct contest *contests; /* not in a stored summary */
	size_t contest_count;
	struct cliff *cliffs;
	size_t cliff_count;
	char *headline; /* "finding" in JSON */
};

extern const struct schema summary_schema;

/* Overwrites all of `summary`, whatever the JSON is like. */
void summary_read(const json_t *json, struct summary *summary);
json_t *summary_write(const struct summary *summary);
void summary_free(struct summary *summary);

#define auto_summary CLEANUP(summary_free)

/* The built-in metrics, and then its programs' own by name: the first after NULL, and NULL at the
 * end. */
const struct metric *summary_next_metric(const struct summary *summary,
                                         const struct metric *metric);
/* Among the same; or NULL. */
const struct metric *summary_find_metric(const struct summary *summary, const char *name);

#define for_each_metric_of(item, summary)                                                          \
	for (const struct metric *(item) = metric_next(NULL); (item);                              \
	     (item) = summary_next_metric(summary, item))

/* What `run` exits with. */
enum exit_status summary_exit_status(const struct summary *summary);
/* The same under --strict, where all that was to be judged must have been, and have passed. */
enum exit_status summary_strict_exit_status(const struct summary *summary);
/* Whether there is a cell that is no probe, and so something to say of policies. */
bool summary_has_policies(const struct summary *summary);

/* How many cells are in the group that starts at `first`. */
size_t summary_group_size(const struct summary *summary, const struct summary_cell *first);

/* Declares `first`, which visits the first cell of each group. */
#define for_each_group(first, summary)                                                             \
	for (const struct summary_cell *(first) = (summary)->cells;                                \
	     (size_t)((first) - (summary)->cells) < (summary)->cell_count;                         \
	     (first) += summary_group_size(summary, first))

/* Whether it failed or counted an error, which any report then mentions. */
static inline bool health_is_faulty(const struct health_result *counter)
{
	return counter->judgement.verdict == VERDICT_FAIL || counter->new_errors > 0;
}

/* Whether a card, which may be NULL, is known to be only in nodes that no probe was on. */
bool summary_card_is_untested(const struct summary *summary, const struct platform_card *card);
/* The kernel writes 0x1a2b, and a label may say 00001A2B. This is where the 1 is. */
const char *serial_digits(const char *serial);

/* For the analyses. A check or a result starts as a pass, with all else in it missing. */
struct check *summary_add_check(struct summary *summary);
struct check_result *check_add_result(struct check *check, enum subject_kind kind);
/* When it has all its results, gives the check the worst of their verdicts and its own. */
void check_conclude(struct check *check);
