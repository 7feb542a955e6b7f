/*
 * Which policy to use. The leader is proven if `compare` would call it better than each of its
 * rivals. That needs no correction for their number: a leader that passes a two-sided test against
 * every rival is false no more often than one such test (Hung and Fithian, 2019).
 */
#pragma once

#include "reports/analysis/recommend/ranking.h"

/* The chance that one of a run's intervals may miss. With trials = auto, each look gets a share. */
double contest_alpha(const struct run_facts *run);

/* Adds the summary's contests and findings. */
void recommend_policies(struct summary *summary);

/* For trials = auto: marks the cells whose next trial could change a recommendation. */
void contests_choose_cells(const struct summary *summary, bool *is_wanted);
