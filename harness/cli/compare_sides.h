/* What `compare --policies` and `--points` choose for each side. */
#pragma once

#include "reports/analysis/compare/comparison.h"

struct side_choice {
	/* As given. */
	const char *policies; /* "A,B", or NULL */
	struct words points;  /* each "KEY=A,B" */

	/* What the request borrows. */
	struct words policy_names;
	json_t *values[SIDES];
	char *names[SIDES];
};

/* Whether the flags and this many folders make two sides. */
int side_choice_check(struct side_choice *choice, size_t folder_count, bool has_history,
                      struct error *err);
/* Completes a request that has its runs. It fails on a policy, key or value that they lack. */
int side_choice_apply(struct side_choice *choice, const struct words *folders,
                      struct compare_request *request, struct error *err);
void side_choice_free(struct side_choice *choice);
