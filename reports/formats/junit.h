/* One suite of JUnit XML. */
#pragma once

#include "base/doc.h"

enum junit_outcome {
	JUNIT_PASSED, /* its message, if it has one, is its output */
	JUNIT_FAILURE,
	JUNIT_ERROR,
	JUNIT_SKIPPED,
	JUNIT_OUTCOMES,
};

struct junit {
	FILE *cases;
	char *text;
	size_t size, counts[JUNIT_OUTCOMES];
};

void junit_start(struct junit *suite);
void junit_add(struct junit *suite, const char *group, const char *name, enum junit_outcome outcome,
               const char *message);
/* By its "verdict" and "reason". */
void junit_add_verdict(struct junit *suite, const char *group, const char *name,
                       const json_t *judged);
/* Writes it and frees it. `summary`, which may be NULL, gives the host and the times. */
void junit_finish(struct junit *suite, FILE *out, const char *name, const json_t *summary);
