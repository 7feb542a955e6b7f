/* The rules that make a trial invalid. */
#pragma once

#include "base/error.h"
#include "model/validity/evidence.h"

/* Gives NULL, or why the trial breaks it, which the caller frees. */
typedef char *validity_rule(struct evidence *e);

/* Ended by NULL. The first that a trial breaks is the reason that it is given. */
extern validity_rule *const validity_rules[];

/* Fails if more is in the machine's other swap areas than at the reading `start`. */
int rules_check_spill(const json_t *start, double other_used_bytes, struct error *err);
