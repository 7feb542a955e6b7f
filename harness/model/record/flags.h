/* Warnings about a trial or a cell that counts all the same. In JSON they are {name: text}. */
#pragma once

#include "base/schema.h"

enum flag_kind {
	FLAG_OTHER, /* one that is only passed on, by its name */

	/* A workload raises these. */
	FLAG_CACHED,
	FLAG_UNSATURATED,
	FLAG_LOOPED,

	/* The supervisor raises these. */
	FLAG_CALLER_POLICY,
	FLAG_CALLER_LIMIT,

	/* From here on they are judged from the record. */
	FLAG_UNSETTLED,
	FLAG_NO_PROMOTION,
	FLAG_LEAKED,
	FLAG_SHARED_CPUS,
	FLAG_BEHIND,
	FLAG_SAMPLING_THROTTLED,
	FLAG_FEW_HUGE_PAGES,
	FLAG_OTHER_MIGRATION,
	FLAG_OTHER_WRITES,
	FLAG_SMART_DISAGREES,
	FLAG_SWAP_HALF_FULL,
	FLAG_BUSY,
	FLAG_OTHER_SWAP,
	FLAG_TIER_DRIFT,
	FLAG_DRIVE_STALLED,
	FLAG_SPILLED,
	FLAG_UNCOUNTED_DEMOTION,
	FLAG_WIDE_WATERMARKS,
	FLAG_HUGE_PAGES_SPLIT,
	FLAG_PAUSED,
	FLAG_STARVED,
};

struct raised_flag {
	enum flag_kind kind;
	char *name, *text;
};

/* In the order that they were first raised. Zeroed is empty. */
struct flags {
	struct raised_flag *items;
	size_t count;
};

extern const struct schema flags_schema;

/* NULL if it is not raised. */
const char *flags_text(const struct flags *flags, enum flag_kind kind);
/* In these three, a flag that is raised already keeps its place and takes the later text. */
void flags_raise(struct flags *flags, enum flag_kind kind, const char *text);
void flags_raise_named(struct flags *flags, const char *name, const char *text);
void flags_merge(struct flags *into, const struct flags *from);
void flags_free(struct flags *flags);
