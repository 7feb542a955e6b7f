/* What the rules of validity read a trial with. */
#pragma once

#include "model/mechanism.h"
#include "model/record/manifest.h"
#include "model/record/trial.h"

struct evidence {
	const struct manifest *manifest;
	const struct run_tiers *tiers;
	const struct manifest_cell *planned;
	const struct cell_facts *cell;
	const struct trial *trial;
	const json_t *start, *begin, *end;
	bool is_foreign;
	struct mechanism_evidence mechanisms;
	/* The rule in hand wanted something that the record lacks, so its silence proves nothing.
	 */
	bool is_lacking;
};

struct evidence evidence_of(const struct manifest *manifest, const struct trial *trial);

/* Gives the value back, and notes if it is NAN. The next three do that with theirs. */
double evidence_needs(struct evidence *e, double value);
/* A metric by name, with or without the fill and the warm-up. */
double evidence_over_trial(struct evidence *e, const char *metric);
double evidence_over_window(struct evidence *e, const char *metric);
/* Of a counter, over the window. */
double evidence_change(struct evidence *e, const char *path);

/* How a knob that the policy sets was read back; NULL if it sets none, or the kernel has none. */
const char *evidence_knob(const struct evidence *e, const char *name);
bool evidence_knob_is_on(const struct evidence *e, const char *name);
/* The mode of NUMA balancing that the policy sets, or else 0. */
unsigned long evidence_balancing(const struct evidence *e);

/* A balloon keeps its size in a trial, so what others take or free is the tier's loss or gain. */
double evidence_drift_bytes(struct evidence *e, enum tier tier);
bool evidence_is_drift(double bytes, double tolerance, uint64_t of_bytes);

/* Where the workload's pages were at one reading, as shares; NAN if that is not known. */
struct spread {
	double bytes;
	double of[TIER_COUNT], swapped;
	double closed; /* on slow nodes that a balloon has filled */
	double elsewhere;
	double excused; /* the worker's own pages, beside a foreign program's */
};

struct spread evidence_spread(struct evidence *e, const json_t *reading);
