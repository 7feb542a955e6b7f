/* run.objective: what makes one policy better than another. */
#pragma once

#include "base/error.h"
#include "model/metrics/metric.h"

enum objective {
	OBJECTIVE_SPEED,
	OBJECTIVE_WRITES,
	OBJECTIVE_TAIL,
	OBJECTIVE_COUNT,
	OBJECTIVE_METRIC = OBJECTIVE_COUNT, /* one that is named */
};

extern const char *const objective_names[OBJECTIVE_COUNT];

/* In any letter case. All other text is taken for a metric's name. */
enum objective objective_named(const char *text);
/* Replaces the user's text by its proper spelling, or refuses it. */
int objective_check(char **text, const struct app_metrics *declared, struct error *err);
