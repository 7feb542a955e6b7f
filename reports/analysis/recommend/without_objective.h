/*
 * The ranking of a record that names no objective, as those of the first release do not. People
 * have acted on those reports, so they keep their rule: by writes, with Welch's test shared among
 * all pairs, and by speed only where writes tie.
 */
#pragma once

#include "reports/analysis/recommend/ranking.h"

/* Sets the test and the metric, which stays NULL if the cells have no figure in common. */
void ranking_without_objective(struct ranking *ranking);
