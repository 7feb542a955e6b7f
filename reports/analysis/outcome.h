/* What became of one run, for the views of many: a fleet, a trend and a comparison. */
#pragma once

#include "reports/analysis/results.h"

/* From worst to best. */
enum grade {
	GRADE_MISSING, /* it left no result that can be read */
	GRADE_ERROR,   /* it did not finish, or one of its cells does not count */
	GRADE_FAIL,
	GRADE_NOT_JUDGED,
	GRADE_WARN,
	GRADE_PASS,
	GRADES,
};

extern const char *const grade_names[GRADES];
extern const struct schema grade_schema;

/* Why a run did not simply pass. Beside each are the members of `struct trouble` that it fills. */
enum trouble_kind {
	TROUBLE_NONE,
	TROUBLE_NO_RESULT,
	TROUBLE_CORRUPTION,
	TROUBLE_QUALIFICATION,
	TROUBLE_CHECK,  /* index */
	TROUBLE_HEALTH, /* index */
	TROUBLE_PARTIAL_RUN,
	TROUBLE_FAILED_CELL, /* index */
	/* These show only beside the other hosts of a fleet. */
	TROUBLE_LACKS_CELL,   /* model */
	TROUBLE_DID_NOTHING,  /* model */
	TROUBLE_LACKS_METRIC, /* model, metric */
};

struct trouble {
	enum trouble_kind kind;
	size_t index;                    /* in a list of the run's summary */
	const struct result_cell *model; /* as most hosts ran it */
	const struct metric *metric;
};

struct outcome {
	enum grade grade;
	struct trouble trouble;
};

struct outcome outcome_of(const struct result *result);
/* Keeps the worse of the two or, if they are as bad, the earlier. */
void outcome_worsen(struct outcome *outcome, enum verdict verdict, struct trouble trouble);
/* What was not judged is a failure only if `is_strict`. */
enum exit_status outcome_exit_status(const struct outcome *outcome, bool is_strict);

/* A run that is missing or did not finish has failed too. */
enum verdict grade_verdict(enum grade grade);
