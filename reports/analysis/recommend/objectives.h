/* Which metric stands for an objective, given what a set of cells could measure. */
#pragma once

#include "model/metrics/objective.h"
#include "reports/analysis/recommend/ranking.h"

/* `objective` is as run.objective has it. NULL if some cell has no figure for it. */
const struct metric *objective_metric(const struct ranking *cells, const char *objective);
/* The metric that it would use first, to say why there is none. NULL if the name is unknown. */
const struct metric *objective_first_choice(const struct summary_cell *cell, const char *objective);
/* Something else that they all have, for an order that proves nothing; or NULL. */
const struct metric *objective_stand_in(const struct ranking *cells);
