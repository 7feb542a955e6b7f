/* The rules that make a trial invalid. */
#pragma once

#include "base/error.h"
#include "model/validity/evidence.h"

/* Gives NULL, or why the trial breaks it, which the caller frees. */
typedef char *validity_rule(struct evidence *e);

/* Ended by NULL. The first that a trial breaks is the reason that it is given. */
extern validity_rule *const validity_rules[];

/* Fails if more is in the machine's other swap areas than at the reading `start`. */
int rules_check_spill(const struct platform *platform, double spilled_bytes, struct error *err);
/* How much more the machine's own swap held in the window than before the trial. */
double rules_spilled_bytes(struct evidence *e);

/* Other programs may swap this much by themselves. */
#define RULES_SPILL_NOISE_BYTES (1.0 * MIB)
