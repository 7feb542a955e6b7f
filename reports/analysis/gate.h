/* Which metrics decide a comparison, a trend or a fleet's outliers, and what change matters. */
#pragma once

#include "base/text.h"
#include "reports/analysis/summary.h"

/* The chance of a false alarm over all that is judged together. */
#define GATE_ALPHA 0.05

struct gate {
	struct words metrics;
	bool is_default;
	double threshold; /* a fraction */
};

/* From the text of --gate and --threshold, either of which may be NULL. */
int gate_init(struct gate *gate, const char *names, const char *threshold, struct error *err);
void gate_free(struct gate *gate);

/* Whether it judges this metric of this cell: one that it has, and not an emulated time. */
bool gate_covers(const struct gate *gate, const json_t *summary, const json_t *cell,
                 const struct metric *metric);
bool gate_is_emulated(const json_t *summary, const struct metric *metric);
/* The least difference from a baseline that matters. */
double gate_margin(const struct gate *gate, const struct metric *metric, double baseline);
/* better, worse, same or inconclusive, for an interval of a difference. */
const char *gate_verdict(const struct metric *metric, double low, double high, double margin);
/* "+12.0%", or "n/a". */
struct label gate_change_label(double change);
