/* Which policy to use: as the analysis judges it, and as a summary stores it. */
#pragma once

#include "model/metrics/objective.h"
#include "model/summary/cell.h"

/* The leader against one rival, in one metric. If none of the three holds, they are equal. */
struct duel {
	const struct summary_cell *rival;
	const struct metric *metric; /* NULL if there was no such duel */
	bool is_won, is_lost, is_open;
	/* The leader's lead, as a share of the rival's figure; and its interval. */
	double margin, low, high;
	double more_trials; /* of each, that would close it; NAN if too many */
};

/* Why the leader is not a proven winner. */
enum doubt {
	DOUBT_NO_RIVAL,
	DOUBT_CORRUPTION,
	DOUBT_STAND_IN, /* the objective could not be measured, so the order is by something else */
	DOUBT_ONE_TRIAL,
	DOUBT_NOISE,
	DOUBT_EQUAL, /* a rival is shown to be within the threshold */
	DOUBT_UNSETTLED,
	DOUBT_NONE,
};

/*
 * The cells that a user can choose among: those of one workload on one set of tiers, under every
 * policy and every value of a swept policy key. It points into the summary.
 */
struct contest {
	const struct summary_cell *first;  /* valid or not */
	size_t group_count;                /* more than 1 where a policy key is swept */
	const struct summary_cell **cells; /* the valid ones, best first */
	size_t cell_count;
	const struct metric *metric; /* NULL if they have no figure in common; so is the rest */
	bool is_stand_in;
	double confidence;
	enum doubt doubt;
	struct duel *duels;                  /* against each of the other cells, in their order */
	struct duel others[OBJECTIVE_COUNT]; /* against the best rival in each other objective */
};

static inline bool contest_has_winner(const struct contest *contest)
{
	return contest->metric && contest->doubt == DOUBT_NONE;
}

/* How many more trials of each tied cell would decide, if the gaps held. NAN if too many. */
double contest_more_trials(const struct contest *contest);

struct tradeoff {
	const char *objective, *metric;
	char *against;
	double margin, low, high;
	bool is_loss; /* beyond the noise */
};

#define RECOMMENDATION_TIED_MAX 16

struct recommendation {
	char *policy, *name;
	json_t *params;
	bool proven;
	enum doubt doubt;
	char *runner_up;
	double margin, low, high, confidence;
	struct words tied; /* the names of the best of them */
	double more_trials;
	struct tradeoff *tradeoffs;
	size_t tradeoff_count;
};

extern const struct schema recommendation_schema;

/* On the heap, for a contest that has a metric. */
struct recommendation *recommendation_of(const struct contest *contest);
