/* What a row of a metric table is. Each metric is a function of one trial's raw record. */
#pragma once

#include "model/record/app_metrics.h"
#include "model/record/trial.h"

struct evaluation;
struct metric;

enum unit {
	UNIT_BYTES,
	UNIT_NS,
	UNIT_RATIO,
	UNIT_FRACTION,
	UNIT_COUNT,
	UNIT_PER_S,
	UNIT_BYTES_PER_S,
	UNIT_DAYS,
	UNIT_NUMBER, /* of no known kind */
};

/* A part that only some cells have. Its metrics are missing without it, and shown together. */
struct feature {
	const char *title, *absence;
	const char *sign;   /* a counter that is above 0 at the end of a trial that has it */
	const char *beside; /* other metrics to show with its own, with spaces between; or NULL */
	/* In place of a sign: a figure that a probe with it gives, or else a test. */
	const char *figure;
	bool (*is_present)(const struct evaluation *e);
};

/* Gives NAN for what is missing, and notes why in the evaluation. */
typedef double formula(struct evaluation *e, const struct metric *metric);

struct metric {
	const char *name, *title;
	enum unit unit;
	enum better better;
	formula *formula;
	const char *source; /* a counter's path in a reading, or the name of a probe's figure */
	const char *help;
	bool timed; /* it depends on the machine's speed, so it is emulated in the lab */
	const struct feature *needs;

	/* More of what a formula reads, where it serves several metrics. */
	const char *per; /* the counter of which `source` is a share */
	formula *of;     /* the dividend of a rate or a ratio */
	double quantile; /* if not 0, it is that quantile of `histogram` */
	enum histogram_kind histogram;
	enum tier tier;
	enum place place;
	enum grain grain;
	enum row_heat heat;
	bool is_app; /* see app.h */
};
