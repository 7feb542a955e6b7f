/* How any page shows a verdict. */
#pragma once

#include "model/summary/judgement.h"
#include "reports/document/document.h"

enum tone verdict_tone(enum verdict verdict);
void table_add_verdict(struct table *table, enum verdict verdict);
/* A warning passes, and says so; what was not judged is skipped. `reason` may be NULL. */
void verdict_add_case(struct document *doc, const char *group, const char *name,
                      enum verdict verdict, const char *reason);
