/* One thing that a CXL card reported, and what it means for the card. */
#pragma once

#include "model/record/card_log.h"
#include "model/summary/judgement.h"

/* What can be wrong with a card's health, as bits. Those that fail it come first. */
enum card_ailment {
	AILMENT_NEEDS_REPLACEMENT = 1 << 0,
	AILMENT_MEDIA_LOST =
		1 << 1, /* its media are not ready, or their data is lost or about to be */
	AILMENT_LIFE_CRITICAL = 1 << 2,
	AILMENT_TEMPERATURE_CRITICAL = 1 << 3,
	AILMENTS_THAT_FAIL = (1 << 4) - 1,

	AILMENT_NEEDS_MAINTENANCE = 1 << 4,
	AILMENT_DEGRADED = 1 << 5,      /* in performance or in capacity */
	AILMENT_MEDIA_AT_RISK = 1 << 6, /* any other media status, such as "lost if power fails" */
	AILMENT_LIFE_WARNING = 1 << 7,
	AILMENT_TEMPERATURE_WARNING = 1 << 8,
	AILMENT_MANY_ERRORS = 1 << 9, /* corrected ones, by the card's own threshold */
	AILMENT_NEW_ERRORS = 1 << 10, /* likewise corrected, since the run began */
};

struct card_finding {
	struct card_entry entry;
	char *what; /* "a fatal DRAM error, uncorrectable" */
	struct judgement judgement;
	unsigned int ailments; /* not in a stored summary */
};

/* The range of a card's answers to Get Health Info. What it does not measure is NAN. */
struct card_vitals {
	double coldest_c, hottest_c, life_used_percent;
	struct card_thresholds *thresholds; /* or NULL */
};
