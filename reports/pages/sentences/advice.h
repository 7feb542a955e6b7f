/* Says which policy to use, and how sure that is. */
#pragma once

#include "model/summary/summary.h"

/* Each ends with a full stop. The detail, such as a cost or a remedy, may be NULL. */
struct advice {
	char *answer, *detail;
};

struct advice advice_on_contest(const struct summary *summary, const struct contest *contest);
/* On all the contests of a run that has policies. */
struct advice advice_on_run(const struct summary *summary);
void advice_free(struct advice *advice);

/* What a cell is called within its contest: its policy, with any swept keys of that. */
char *contestant_name(const struct summary_cell *cell);
/* What a contest's cells have in common, such as "size=120%"; "" if the run has no other. */
char *contest_name(const struct contest *contest);
/* "12%", "0.4%" or "n/a". */
struct label margin_label(double share);
