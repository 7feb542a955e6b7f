/* What the checks of metrics, of health and of the device have in common. */
#pragma once

#include "base/doc.h"

/* In rising order: the verdict on a whole is the worst of its parts'. */
enum verdict {
	VERDICT_PASS,
	VERDICT_WARN,
	VERDICT_NOT_JUDGED,
	VERDICT_FAIL,
};

/* An object's "verdict". With none, it has passed so far. */
enum verdict verdict_of(const json_t *judged);
/* Gives it this verdict and reason, unless it has one that is as bad. */
PRINTF(3) void verdict_worsen(json_t *judged, enum verdict verdict, const char *format, ...);
/* A new, passing member of a check's "cells". */
json_t *verdict_add_result(json_t *check, const char *subject);
/* Puts each subject before its reason, and gives the check the worst verdict of those. */
void verdict_conclude(json_t *check);
