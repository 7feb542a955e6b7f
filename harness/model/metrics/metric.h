/* The one table that defines every metric. Each is a function of one trial's raw record. */
#pragma once

#include "base/doc.h"
#include "base/units.h"

enum unit {
	UNIT_BYTES,
	UNIT_NS,
	UNIT_RATIO,
	UNIT_FRACTION,
	UNIT_COUNT,
	UNIT_PER_S,
	UNIT_BYTES_PER_S,
	UNIT_DAYS,
};

enum better {
	BETTER_NEITHER,
	BETTER_LOWER,
	BETTER_HIGHER,
};

/* A formula's input, and what it has to say beside its value. */
struct evaluation {
	const json_t *manifest, *trial;
	/* The two readings that a counter's change is taken between. */
	const json_t *begin, *end;
	char reason[512]; /* why the value is NAN */
	char method[256];
	double samples, uncertainty; /* or NAN */
	bool lower_bound;
};

/* A part that only some cells have. Its metrics are missing without it, and shown together. */
struct feature {
	const char *title, *absence;
	const char
		*sign; /* a count of the last reading or of the trial, or a list of the manifest */
	const char *beside; /* other metrics to show with its own, with spaces between; or NULL */
};

struct metric {
	const char *name, *title;
	enum unit unit;
	enum better better;
	double (*formula)(struct evaluation *evaluation, const struct metric *metric);
	const char *source; /* what the formula reads, where it serves several metrics */
	const char *help;
	double quantile; /* if not 0, `source` is a histogram */
	bool timed;      /* it depends on the machine's speed, so it is emulated in the lab */
	const char *per; /* the whole of which `source` is a share */
	const struct feature *needs;
};

/* Ended by a row without a name. */
extern const struct metric metrics[];

const struct metric *metric_find(const char *name);

/* The value over a trial's measured window, or NAN with a reason. */
double metric_evaluate(const struct metric *metric, const json_t *manifest, const json_t *trial,
                       struct evaluation *evaluation);

/* A counter-based metric, by name, between any two readings. */
double metric_between(const char *name, const json_t *manifest, const json_t *begin,
                      const json_t *end);

const char *metric_unit_name(const struct metric *metric);
struct label metric_label(const struct metric *metric, double value);
