/* Why a run did not simply pass, in words. The caller frees each text. */
#pragma once

#include "reports/analysis/outcome.h"

/* `summary` is the run's own, or a redacted copy. It is NULL for no trouble, and for no result. */
char *trouble_text(const struct trouble *trouble, const struct summary *summary);

/* "SUBJECT failed the check wear: ...", or whatever else became of the run. */
char *outcome_sentence(const char *subject, const struct result *result);
