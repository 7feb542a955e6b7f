/* From the raw record of a run to its whole summary: numbers, verdicts and sentences. */
#pragma once

#include "model/record/record.h"
#include "model/summary/summary.h"

/* Overwrites all of `summary`, which may outlive the record. Free it even after a failure. */
int summarize(const struct record *record, struct summary *summary, struct error *err);
