/*
 * A verdict, and what it rests on. An analysis gives the cause and its figures, from which
 * reports/pages/sentences writes the reason. A stored summary has only the verdict and the reason.
 */
#pragma once

#include "base/schema.h"

struct occasion;
struct summary_cell;

/* These are not in order of gravity: compare them with verdict_is_worse(). */
enum verdict {
	VERDICT_NOT_JUDGED,
	VERDICT_PASS,
	VERDICT_WARN,
	VERDICT_FAIL,
	VERDICT_COUNT,
};

/* Beside each are the members of `struct judgement` that it fills. */
enum cause {
	CAUSE_NONE,
	CAUSE_PART,     /* part: the worst of those that this sums up */
	CAUSE_RECORDED, /* recorded */

	/* Of a metric's check. */
	CAUSE_UNKNOWN_METRIC,
	CAUSE_NO_FIGURE,      /* cell, which is not valid, lacks the figure or has it emulated */
	CAUSE_NO_DRAM_FIGURE, /* cell: likewise, but the one on local DRAM */
	CAUSE_NO_DRAM_PROBE,
	CAUSE_NO_DRAM_POLICY,
	CAUSE_DRAM_FIGURE_UNFIT,
	CAUSE_NO_FIRMWARE_FIGURE,
	CAUSE_NOT_NEAREST_CPUS,
	CAUSE_ONLY_LOWER_BOUND,
	CAUSE_BEYOND_LIMIT,         /* found, expected */
	CAUSE_BEYOND_BUT_FLAGGED,   /* found, expected, recorded */
	CAUSE_BEYOND_BUT_MAYBE_FAR, /* found, expected */
	CAUSE_ALL_SKIPPED,
	CAUSE_NO_FAST_PROBED,
	CAUSE_NO_SLOW_PROBED,

	/* Of a health counter. */
	CAUSE_ABSENT_ON_RESUME,
	CAUSE_KILLED_BEFORE_READING,
	CAUSE_UNREAD_AFTER,
	CAUSE_NOT_WATCHED,
	CAUSE_COUNT_RESET,
	CAUSE_NEW_ERRORS,      /* found */
	CAUSE_EARLIER_ERRORS,  /* found */
	CAUSE_NEW_WARNING,     /* found, as bits */
	CAUSE_EARLIER_WARNING, /* found, as bits */
	CAUSE_LINK_DOWN,       /* seen, if it was seen in mid-run */
	CAUSE_LINK_DEGRADED,   /* found, expected: what it had at first; seen, likewise */
	CAUSE_LINK_BELOW_BEST, /* found, expected */
	CAUSE_LINK_BEST_UNKNOWN,

	/* Of the checks of a [device] section. */
	CAUSE_CAPACITY_UNKNOWN,
	CAUSE_WRONG_CAPACITY, /* found, expected */
	CAUSE_NO_CARD,
	CAUSE_NO_SERIAL,
	CAUSE_CARD_UNCERTAIN, /* found: the node */
	CAUSE_WRONG_SERIAL,   /* recorded: the serial */
	CAUSE_SERIAL_NOT_SEEN,
	CAUSE_NO_COUNTER,

	/* Of the qualification. */
	CAUSE_CORRUPTION,
	CAUSE_NO_SLOW_TIER,
	CAUSE_EMULATED,
	CAUSE_PARTIAL_RUN,
	CAUSE_FAILED_CELL,   /* cell */
	CAUSE_EARLIER_HANG,  /* recorded */
	CAUSE_MEMORY_IN_USE, /* cell, found: the share of its node that was free */

	CAUSE_COUNT,
};

/* Its pointers lead to other parts of the same summary, and hold until the reasons are written. */
struct judgement {
	enum verdict verdict;
	enum cause cause;
	double found, expected;
	const char *recorded; /* a text of the raw record's, to be quoted */
	const struct summary_cell *cell;
	const struct judgement *part;
	const struct occasion *seen;

	char *reason; /* NULL for a pass */
};

#define PASSED ((struct judgement){ VERDICT_PASS })
#define WARNED(...) ((struct judgement){ VERDICT_WARN, __VA_ARGS__ })
#define NOT_JUDGED(...) ((struct judgement){ VERDICT_NOT_JUDGED, __VA_ARGS__ })
#define FAILED(...) ((struct judgement){ VERDICT_FAIL, __VA_ARGS__ })

extern const struct schema verdict_schema, judgement_schema;

const char *verdict_name(enum verdict verdict);
/* From best to worst they are pass, warn, not judged and fail. */
bool verdict_is_worse(enum verdict verdict, enum verdict than);

/* Keeps the worse of the two or, of two that are as bad, the earlier. */
void judgement_worsen(struct judgement *judgement, struct judgement other);
/* The same for a whole and one of its parts, which must not move afterwards. */
void judgement_include(struct judgement *whole, const struct judgement *part);
